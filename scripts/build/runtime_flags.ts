import { hostAndPort } from "../../src/sandbox/grants.ts";
import type { Lock } from "../../src/sandbox/lock.ts";

const V8_FLAGS = [
  "--max-semi-space-size=1", // Nearly all garbage dies at once, so a small nursery saves memory for free.
  "--no-opt", // Most time goes to JSON and I/O, which are native, so the top compiler costs more CPU than it saves.
  // The compiler below it shortens each chunk's way early in the first answer. Any sooner, it would slow the start.
  "--invocation-count-for-maglev=160",
  "--minimum-invocations-after-ic-update=60",
  // Its threads and these passes cost more CPU and memory than they save.
  "--no-concurrent-recompilation",
  "--no-maglev-osr",
  "--no-maglev-loop-peeling",
  "--no-maglev-cse",
  "--no-baseline-batch-compilation", // A chunk's functions then leave the interpreter early in the first answer.
];

/** The offline form keeps a code cache, which holds only what was compiled before the program ran. */
const WITH_CODE_CACHE = ["--no-lazy"];

export type Form = "compiled" | "offline";

/** The flags that the executable runs with. Its main thread holds these permissions until the worker has started. */
export function runtimeFlags(form: Form, lock?: Lock, target = Deno.build.target): string[] {
  const v8Flags = form === "offline" ? [...V8_FLAGS, ...WITH_CODE_CACHE] : V8_FLAGS;
  return [
    "--no-config",
    "--no-lock",
    "--no-prompt", // A prompt would read its answer from the editor's stdin.
    "--unstable-worker-options",
    `--v8-flags=${v8Flags.join(",")}`,
    ...permissionFlags(target, lock),
  ];
}

function permissionFlags(target: string, lock?: Lock): string[] {
  // Settings on a network share take every permission, and tying the children to this process takes a system call.
  if (target.includes("windows") && !lock) return ["--allow-all"];
  return [
    "--allow-env",
    "--allow-sys=homedir,hostname,uid",
    ...lock ? lockedTo(lock) : ["--allow-net", "--allow-read", "--allow-write", "--allow-run"],
  ];
}

function lockedTo({ url, ledgerDir, localDir }: Lock): string[] {
  const folders = localDir ? `${ledgerDir},${localDir}` : ledgerDir;
  return [`--allow-net=${hostAndPort(url)}`, `--allow-read=${folders}`, `--allow-write=${folders}`];
}
