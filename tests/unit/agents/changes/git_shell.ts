/** A shell in which tests make and change repositories. On Windows it is the one that comes with git. */
import { execFileSync } from "node:child_process";
import type { Workbench } from "../../../../harness/mod.ts";
import { needs } from "../../../support/system.ts";

/** Git for Windows converts line ends, and a later git tidies up in the background after a commit. */
const CONFIG = `[user]
name = test
email = test@example.com
[core]
autocrlf = false
[maintenance]
auto = false
`;

export function gitShell(bench: Workbench) {
  const env = { PATH: Deno.env.get("PATH"), HOME: bench.home, GIT_CEILING_DIRECTORIES: bench.root };
  bench.file("home/.gitconfig", CONFIG);
  const sh = (line, { cwd = bench.project, input = undefined } = {}) =>
    execFileSync("sh", ["-ec", line], { cwd, env, input, stdio: "pipe" }).toString();
  return { sh, env };
}

/** The options of a test that runs `lines`. On Windows, git knows no modes, and its `ln` makes a copy. */
export const runs = (...lines) => /\b(chmod|ln) /.test(lines.join()) ? needs("POSIX modes") : needs("git's shell");
