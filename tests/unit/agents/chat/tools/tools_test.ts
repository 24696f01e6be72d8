import assert from "node:assert/strict";
import { TOOL_ARGUMENTS } from "../../../../../src/agents/chat/tools/tools.ts";

const TASKS = [
  ["/review !`rm a`", "Task: /review !`rm a`"],
  ["\ufeff\n /goal ship it", "Task: \ufeff\n /goal ship it"],
  ["$skill", "Task: $skill"],
  ["Écris /review", "Écris /review"],
  [" ", " "],
];
for (const tool of ["agent_spawn", "agent_prompt"]) {
  Deno.test(`the task of ${tool} is never one of the agent's commands`, () => {
    for (const [task, sent] of TASKS) assert.equal(TOOL_ARGUMENTS[tool].parse({ sessionId: "s", task }).task, sent);
  });
}
