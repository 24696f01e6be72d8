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

const chunk = (kind) => (messageId, text) => ({ sessionUpdate: kind, messageId, content: { type: "text", text } });
const [user, agent] = ["user_message_chunk", "agent_message_chunk"].map(chunk);

/** The texts that a client is sent, with "|" for an empty thought. */
function sentTo(name, updates) {
  const sent = [];
  const client = { notify: (_method, { update }) => Promise.resolve(sent.push(update)) };
  const editor = new Editor(client, clientOf({ clientInfo: { name } }), "s");
  for (const update of updates) editor.update(update);
  return sent.map(({ sessionUpdate, content }) => sessionUpdate === "agent_thought_chunk" ? "|" : content?.text).join(
    "",
  );
}

Deno.test("Zed alone gets a divider before each prompt, and between two answers that would touch", () => {
  const updates = [
    user("1", "a"),
    user("1", "b"),
    user("2", "c"),
    agent("3", "D"),
    agent("3", "E"),
    { sessionUpdate: "usage_update" },
    agent("4", "F"),
    { sessionUpdate: "tool_call" },
    agent("5", "G"),
  ];
  assert.equal(sentTo("zed", updates), "|ab|cDE|FG");
  assert.equal(sentTo("other", updates), "abcDEFG");
});
