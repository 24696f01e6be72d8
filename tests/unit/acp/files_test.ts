import assert from "node:assert/strict";
import { clientOf } from "../../../src/acp/clients.ts";
import { TurnView } from "../../../src/acp/turn_view.ts";
import { threadMarkdown } from "../../../src/terminal/thread_markdown.ts";
import { UpdateReader } from "../../../src/client/update_reader.ts";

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
