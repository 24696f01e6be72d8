import assert from "node:assert/strict";
import { clientOf } from "../../../src/acp/clients.ts";
import { Editor } from "../../../src/acp/editor.ts";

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
