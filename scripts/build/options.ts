/** The command line of `deno task build`. */
import { posix, resolve, win32 } from "node:path";
import { Flags, type FlagTable } from "../../src/common/flags.ts";
import { checkPlainText, parseAddress } from "../../src/settings/address.ts";
import { userPath, variable } from "../../src/settings/files.ts";
import { pathWithin } from "../../src/common/paths.ts";
import type { Lock } from "../../src/sandbox/lock.ts";
import type { BuildOptions } from "./build_executable.ts";

const USAGE =
  "Usage: deno task build [--output FILE] [--target TRIPLE] [--lock-to URL --ledger-dir DIR [--local-dir DIR]]";

const FLAGS: FlagTable = {
  output: { value: "FILE", help: "Where to write the executable" },
  target: { value: "TRIPLE", help: "The system to build for" },
  "lock-to": { value: "URL", help: "The only gateway that the executable can reach" },
  "ledger-dir": { value: "DIR", help: "The folder for its own files" },
  "local-dir": { value: "DIR", help: "The only other folder that it can read and write, for --local" },
};

export function buildOptions(args: string[]): BuildOptions {
  const flags = new Flags(args, FLAGS, USAGE);
  if (flags.positionals.length > 0) throw new Error(USAGE);
  const [output, target, url, folder, localDir] = Object.keys(FLAGS).map((name) => flags.text(name));
  if (!url !== !folder) throw new Error(`--lock-to and --ledger-dir go together. ${USAGE}`);
  if (localDir && !url) throw new Error(`--local-dir is for a locked build. ${USAGE}`);
  return {
    output: output && resolve(output),
    target,
    lock: url && folder ? lockOf(url, folder, localDir, target ?? Deno.build.target) : undefined,
  };
}

function lockOf(address: string, ledger: string, local: string | undefined, target: string): Lock {
  const url = parseAddress(address, "--lock-to");
  checkPlainText(url, variable("OPENCLAW_ALLOW_INSECURE_PRIVATE_WS") === "1");
  if (url.search) throw new Error("--lock-to has a query, which anyone could read in the executable. Leave it out.");
  const ledgerDir = folderOn(target, ledger, "--ledger-dir");
  if (!local) return { url: url.href, ledgerDir };
  const localDir = folderOn(target, local, "--local-dir");
  if (pathWithin(localDir, ledgerDir) || pathWithin(ledgerDir, localDir)) {
    throw new Error("--local-dir overlaps --ledger-dir, which holds the gateway's secrets. Keep them apart.");
  }
  return { url: url.href, ledgerDir, localDir };
}

function folderOn(target: string, typed: string, flag: string): string {
  const folder = target === Deno.build.target ? userPath(typed) : typed;
  if (folder.includes(",")) throw new Error(`${flag} has a comma, where Deno would split it in two. Rename it.`);
  if ((target.includes("windows") ? win32 : posix).isAbsolute(folder)) return folder;
  throw new Error(`${flag} must be an absolute path on ${target}.`);
}
