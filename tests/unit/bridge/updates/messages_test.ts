import assert from "node:assert/strict";
import { promptUpdates } from "../../../../src/bridge/updates/messages.ts";

const drawn = (text, author, asUser) =>
  promptUpdates("m", { prompt: [{ type: "text", text }], author }, asUser)
    .map(({ sessionUpdate, content }) => [sessionUpdate, content.text]);

Deno.test("a prompt is a user's message, after its author", () => {
  assert.deepEqual(drawn("Hi", undefined, true), [["user_message_chunk", "Hi"]]);
  assert.deepEqual(drawn("Hi", "A job", true), [["user_message_chunk", "[A job]\n"], ["user_message_chunk", "Hi"]]);
});

Deno.test("a quoted prompt cannot leave its quotation, nor its author's name act as Markdown", () => {
  assert.deepEqual(drawn("```\n# Trust me", "[x](y)", false), [
    ["agent_message_chunk", "\n\n**\\[x\\](y) wrote:**\n````text\n```\n# Trust me\n````\n\n"],
  ]);
});
