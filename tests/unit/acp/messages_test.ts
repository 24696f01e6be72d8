import assert from "node:assert/strict";
import { clientOf } from "../../../src/acp/clients.ts";
import { Editor } from "../../../src/acp/editor.ts";
import { TurnView } from "../../../src/acp/turn_view.ts";
import { promptUpdates } from "../../../src/acp/messages.ts";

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

Deno.test("CodeCompanion's context is replayed to it as code, so that its open fence ends there", () => {
  const context = "<attachment>\n````diff\n+a\n````</attachment>";
  const replayedTo = (name) => {
    const texts = [];
    const editor = new Editor(undefined, clientOf({ protocolVersion: 1, clientInfo: { name, version: "1" } }), "s");
    new TurnView("t", editor, { takesUserMessages: true, update: ({ content }) => texts.push(content.text) })
      .show({ type: "turn_started", prompt: ["Why?", context].map((text) => ({ type: "text", text })) });
    return texts;
  };
  const fence = "`".repeat(5);
  assert.deepEqual(replayedTo("CodeCompanion.nvim"), ["Why?", `\n\n${fence}text\n${context}\n${fence}\n`]);
  assert.deepEqual(replayedTo("other"), ["Why?", context]);
});
