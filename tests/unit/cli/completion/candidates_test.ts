import assert from "node:assert/strict";
import { COMMANDS } from "../../../../src/cli/commands/mod.ts";
import { candidatesFor } from "../../../../src/cli/completion/candidates.ts";
import { UNIVERSAL_FLAGS } from "../../../../src/settings/profile.ts";

async function offered(line: string) {
  const candidates = await candidatesFor(line.split(" "), COMMANDS);
  return typeof candidates === "string" ? candidates : candidates.map(([word]) => word);
}

const CASES = [
  ["l", ["login", "logout", "ledger"]],
  ["ledger e", ["export"]],
  ["help ledger e", ["export"]],
  ["--profile work acp cl", ["client"]],
  ["--profile ", []],
  ["--editor", ["--editor-tools"]],
  ["--on-close ", ["abort", "keep"]],
  ["run --appr", ["--approve"]],
  ["run --approve ", ["none", "reads", "edits", "all"]],
  ["run --approve=r", ["reads"]],
  ["run --approve=all --cwd ", "folders"],
  ["run --gateway-token-file ", "files"],
  ["run --token ", []],
  ["run -- --appr", []],
  ["client --server-args --acp --c", []],
  ["setup --name x z", ["zed"]],
  ["setup zed z", []],
  ["ledger import ", "files"],
  ["completion ", ["bash", "zsh", "fish"]],
  ["nonsense --", []],
];

for (const [line, expected] of CASES) {
  Deno.test(`completion of "${line}"`, async () => assert.deepEqual(await offered(line), expected));
}

Deno.test("every flag of every command is offered", async () => {
  for (const [name, { load }] of Object.entries(COMMANDS)) {
    const flags = Object.keys({ ...(await load()).command.flags, ...UNIVERSAL_FLAGS });
    assert.deepEqual(await offered(`${name} -`), flags.map((flag) => `--${flag}`));
  }
});
