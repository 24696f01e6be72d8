import assert from "node:assert/strict";
import { Workbench } from "../../harness/mod.ts";
import { userCacheFolder } from "../../harness/install/cache.ts";
import { EXECUTABLE } from "../../scripts/project.ts";

/** Completes its arguments as bash does at a Tab, with a `compopt` that prints what it is asked for. */
const AT_A_TAB = `
  eval "$("$1" completion bash)"
  compopt() { echo "$@"; }
  COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
  _claw_acp "$1"
  echo "\${COMPREPLY[@]}"`;

const CASES = [
  [["ledger", "e"], "export"],
  [["run", "--approve", ""], "none reads edits all"],
  [["run", "--approve", "="], "none reads edits all"],
  [["run", "--format", "=", "j"], "json"],
  [["run", "--cwd", ""], "-o dirnames"],
  [["run", "$(echo --format)", "j"], ""],
];

for (const [words, expected] of CASES) {
  Deno.test(`bash completes ${JSON.stringify(words)}`, async () => {
    await using bench = new Workbench();
    const { stdout } = await new Deno.Command("bash", {
      args: ["-c", AT_A_TAB, "bash", EXECUTABLE, ...words],
      clearEnv: true,
      env: { PATH: "/usr/bin:/bin", HOME: bench.home, XDG_CACHE_HOME: userCacheFolder() },
    }).output();
    assert.equal(new TextDecoder().decode(stdout).trim(), expected);
  });
}
