import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { launcherScript } from "../../../../scripts/build/launcher.ts";
import { Workbench } from "../../../../harness/mod.ts";
import { runOrThrow } from "../../../../harness/run.ts";
import { needs } from "../../../support/system.ts";

/** An offline build whose runtime is a script that says "up", and with the argument "stay" waits for stdin to end. */
function offlineBuild(bench: Workbench, digit: string) {
  const buildId = digit.repeat(16);
  const runtime = '#!/bin/sh\necho up\ncase "$*" in *stay) read -r line ;; esac\n';
  const script = launcherScript({
    buildId,
    flags: ["--allow-read"],
    runtime: { path: `deno-${digit}/claw-acp`, size: runtime.length },
    chunks: [],
    entry: { path: `${buildId}/main.js`, size: 2 },
  });
  const path = bench.file(`build-${digit}`, `${script}${runtime}//`);
  const folders = [buildId, `deno-${digit}`].map((name) => join(bench.home, ".cache", "claw-acp", name));
  const options = { clearEnv: true, env: { HOME: bench.home } };
  return {
    start: async () => assert.equal(await runOrThrow(["/bin/sh", path], options), "up\n"),
    stay: () =>
      new Deno.Command("/bin/sh", { args: [path, "stay"], stdin: "piped", stdout: "piped", ...options }).spawn(),
    cached: () => folders.map((folder) => existsSync(folder)),
  };
}

Deno.test(
  "a new offline build removes those that are neither running nor lately started",
  needs("POSIX shell"),
  async () => {
    await using bench = new Workbench();
    const [old, running, recent, latest] = [..."abcd"].map((digit) => offlineBuild(bench, digit));
    const foreign = bench.file("home/.cache/claw-acp/notes/mine", "");
    await Promise.all([old.start(), recent.start()]);
    await using child = running.stay();
    const output = child.stdout.getReader();
    await output.read();
    await runOrThrow(["find", bench.home, "-exec", "touch", "-t", "202001010000", "{}", "+"], {});

    await recent.start();
    await latest.start();
    assert.deepEqual(old.cached(), [false, false]);
    assert.deepEqual([running, recent, latest].flatMap((build) => build.cached()), Array(6).fill(true));
    assert.ok(existsSync(foreign));
    await old.start();
    await Promise.all([child.stdin.close(), output.cancel()]);
  },
);
