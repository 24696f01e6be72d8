import assert from "node:assert/strict";
import { Cursors } from "../../../src/bridge/cursors.ts";
import { Editor } from "../../../src/acp/editor.ts";
import { TurnView } from "../../../src/acp/turn_view.ts";

const promptOf = (text) => [{ type: "text", text }];
const WORDS = { type: "text_delta", channel: "answer", step: 0, offset: 0, text: "Yes." };

function session({ capabilities = { session: { cursors: {} } }, version = "2026.9.6" } = {}) {
  const sent = [];
  const editor = new Editor({ notify: (_, { update }) => Promise.resolve(sent.push(update)) }, capabilities, "s");
  const cursors = new Cursors(editor, { hello: { server: { version } } });
  const listenerOf = (id) => {
    const view = new TurnView(id, editor, { update: (update) => editor.update(update), takesUserMessages: true });
    return { show: (event) => view.show(event) };
  };
  return {
    cursors,
    own: (id, text = id) => cursors.beforeOwn({ id, prompt: promptOf(text) }, listenerOf(id)).show(WORDS),
    other: (id) => cursors.beforeOther(id, listenerOf(id)).show({ type: "turn_started", prompt: promptOf(id) }),
    told: () =>
      sent.filter(({ cursorId }) => cursorId).map(({ cursorId, anchor }) =>
        anchor ? `${cursorId} ${anchor.position} ${anchor.messageId}` : `${cursorId} withdrawn`
      ),
  };
}

Deno.test("a cursor hangs on something that the editor has, and is withdrawn once", () => {
  const { cursors, own, other, told } = session();
  own("a");
  own("b");
  other("c");
  own("d", "/stop");
  for (const _ of [1, 2]) cursors.withdraw((id) => !["a", "b"].includes(id));
  assert.deepEqual(told(), ["b after a:answer:0", "c before c:user", "c withdrawn"]);
});

Deno.test("a replay has no cursor at a turn that only the ledger has", () => {
  const { cursors, other, told } = session();
  cursors.duringReplay({ turns: [{ id: "b" }] }, () => ["a", "b"].forEach(other));
  assert.deepEqual(told(), ["b before b:user"]);
});

Deno.test("no cursor goes to a client that declares none, nor comes from a release that cannot fork at one", () => {
  for (const { own, other, told } of [session({ capabilities: {} }), session({ version: "2026.6.11" })]) {
    other("a");
    own("b");
    assert.deepEqual(told(), []);
  }
});
