import assert from "node:assert/strict";
import { Workbench } from "../../../../harness/mod.ts";
import { attachArgs } from "../../../../src/cli/commands/agents_attach.ts";
import { Flags } from "../../../../src/common/flags.ts";
import { TERMINAL_FLAGS } from "../../../../src/settings/bridge_flags.ts";

Deno.test("--agents hands on what agents attach takes, and refuses the gateway's flags", async () => {
  await using bench = new Workbench();
  const argsOf = (...words) =>
    attachArgs(new Flags([...words, "--ledger-dir", bench.home], TERMINAL_FLAGS, ""), TERMINAL_FLAGS);
  assert.deepEqual(argsOf("--agent", "codex"), ["agents", "attach", "--agent=codex", "--ledger-dir", bench.home]);
  assert.equal(argsOf("-c")[2], "--continue");
  assert.throws(() => argsOf("--token", "a-secret"), {
    kind: "usage",
    reason: "--token is for the bridge, which --agents replaces.",
  });
});
