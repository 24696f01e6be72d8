import assert from "node:assert/strict";
import { clientOf } from "../../../src/acp/clients.ts";
import { Editor } from "../../../src/acp/editor.ts";
import { promptUpdates } from "../../../src/acp/messages.ts";
import { TurnView } from "../../../src/acp/turn_view.ts";
import { UpdateReader } from "../../../src/client/update_reader.ts";
import { threadMarkdown } from "../../../src/terminal/thread_markdown.ts";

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

const NAMED = { type: "file", id: "0:0", name: "a.png", mimeType: "image/png", size: 1536 };
const text = (text) => ({ type: "text", text });

function shownTo(name, event) {
  const contents = [];
  const { profile } = clientOf({ clientInfo: { name } });
  const kept = new TurnView("turn", { profile }, { update: ({ content }) => contents.push(content) }).show(event);
  return { contents, kept };
}

for (
  const [client, contents] of [
    ["Zed", [text("Picture: a.png (1.5 KiB)\n\n![](data:image/png;base64,AA==)")]],
    ["agent-shell", [text("Picture: a.png (1.5 KiB)\n\n"), { type: "image", mimeType: "image/png", data: "AA==" }]],
    ["CodeCompanion", [text("Picture: a.png (1.5 KiB)")]],
  ]
) {
  Deno.test(`${client} gets a picture in the form that it draws, and the ledger gets no bytes`, () => {
    assert.deepEqual(shownTo(client, { ...NAMED, data: "AA==" }), { contents, kept: [NAMED] });
  });
}

Deno.test("a file's name stays text", () => {
  const { contents } = shownTo("Zed", { type: "file", id: "0:0", name: "![a](https://b.test)\n# <c>" });
  assert.deepEqual(contents, [text("File: !\\[a\\](https\\://b.test) # \\<c\\>")]);
});

Deno.test("a client that reads turn events gets the whole event, and an export names it", () => {
  const [event, reader, events] = [{ ...NAMED, data: "AA==" }, new UpdateReader(), []];
  const editor = { ...clientOf({}), readsTurnEvents: true };
  new TurnView("turn", editor, { update: (update) => events.push(...reader.read(update)) }).show(event);
  assert.deepEqual(events, [event]);
  assert.match(threadMarkdown({ id: "thread" }, [{ events }]), /\n\nPicture: a\.png \(1\.5 KiB\)$/);
});
