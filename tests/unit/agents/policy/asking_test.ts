import assert from "node:assert/strict";
import { Workbench } from "../../../../harness/mod.ts";
import { builtInTraits } from "../../../../src/agents/config/programs.ts";

Deno.test("Codex keeps the user's inline configuration, but for what lets /review and /goal write", () => {
  const theirs = '{ "model": "mine", "sandbox_mode": "danger-full-access", "approvals_reviewer": "auto_review" }';
  const { env } = builtInTraits("codex", { env: { CODEX_CONFIG: theirs } }).asking;
  assert.deepEqual(JSON.parse(env.CODEX_CONFIG), {
    model: "mine",
    sandbox_mode: "read-only",
    approval_policy: "on-request",
    approvals_reviewer: "user",
  });
});

Deno.test("Claude is given a list of tools, and asks before each of them that changes something", () => {
  const { tools, settings } = builtInTraits("claude", {}).asking.meta.claudeCode.options;
  const fateOf = (tool) => !tools.includes(tool) ? "absent" : settings.permissions.ask.includes(tool) ? "asks" : "free";
  assert.deepEqual(
    ["Read", "Bash", "Write", "CronCreate", "EnterWorktree", "Workflow"].map(fateOf),
    ["free", "asks", "asks", "absent", "absent", "absent"],
  );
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
