import assert from "node:assert/strict";
import { Workbench } from "../../../../harness/mod.ts";
import { builtInTraits } from "../../../../src/cli/agents/programs.ts";

Deno.test("opencode's own inline configuration is kept, and the rules that ask come after its rules", () => {
  const theirs = '{ model: "mine", mode: { build: { permission: { bash: "allow", "*": "allow" } } } }';
  const { env } = builtInTraits("opencode", { env: { OPENCODE_CONFIG_CONTENT: theirs } }).asking;
  const { model, mode } = JSON.parse(env.OPENCODE_CONFIG_CONTENT);
  assert.equal(model, "mine");
  assert.deepEqual(Object.keys(mode.build.permission).slice(0, 4), ["bash", "*", "edit*", "bash*"]);
});

Deno.test("an agent that may still act unasked has a gap", async () => {
  await using bench = new Workbench();
  const gapOf = (id, entry = {}) => builtInTraits(id, { env: { CODEX_HOME: bench.home }, ...entry }).asking.gap;
  assert.deepEqual(["claude", "codex", "opencode"].map((id) => gapOf(id)), [undefined, undefined, undefined]);
  assert.match(gapOf("claude", { command: ["mine"] }), /command of your own/);
  assert.match(gapOf("qwen"), /own settings/);
  bench.file("home/rules/default.rules", "");
  assert.match(gapOf("codex"), /the rules in/);
});
