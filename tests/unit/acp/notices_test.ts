import assert from "node:assert/strict";
import { assertMatchesSchema } from "../../../harness/acp_schema.ts";
import { clientOf } from "../../../src/acp/clients.ts";
import { Editor } from "../../../src/acp/editor.ts";

function warningTo(name, text, clientCapabilities = {}) {
  const client = clientOf({ protocolVersion: 1, clientCapabilities, clientInfo: { name, version: "1" } });
  const updates = new Editor(undefined, client, "s").noticeOf(text, "warning");
  for (const update of updates) assertMatchesSchema("SessionUpdate", update);
  return updates.map(({ sessionUpdate, content, title }) => [sessionUpdate, content?.text ?? title]);
}

Deno.test("Zed gets a warning as a signed quotation, apart from the answer, in which nothing is Markdown", () => {
  assert.deepEqual(warningTo("zed", "Use --mcp.\n\n![a](https://b.test) `c`"), [
    ["agent_thought_chunk", ""],
    ["agent_message_chunk", "> ⚠ **claw-acp:** Use `--mcp`. `![a](https://b.test`) `` `c` ``"],
    ["agent_thought_chunk", ""],
  ]);
});

Deno.test("a client that declares notices gets one, and any other client gets thinking text", () => {
  assert.deepEqual(warningTo("zed", "Use --mcp.", { session: { notices: {} } }), [["notice", "Use --mcp."]]);
  assert.deepEqual(warningTo("other", "Use --mcp."), [["agent_thought_chunk", "\n[claw-acp] Use --mcp.\n"]]);
});

for (const name of ["agent-shell", "CodeCompanion.nvim"]) {
  Deno.test(`${name} folds thinking away, so it gets a warning as a signed paragraph`, () => {
    assert.deepEqual(warningTo(name, "Use --mcp."), [
      ["agent_message_chunk", "\n\n> ⚠ **claw-acp:** Use `--mcp`.\n\n"],
    ]);
  });
}
