import assert from "node:assert/strict";
import { Cursors } from "../../../src/bridge/cursors.ts";
import { Editor } from "../../../src/acp/editor.ts";
import { OtherTurn } from "../../../src/bridge/other_turn.ts";
import { OwnTurn } from "../../../src/bridge/own_turn.ts";

const promptOf = (text) => [{ type: "text", text }];
const WORDS = { type: "text_delta", channel: "answer", step: 0, offset: 0, text: "Yes." };

function session({ capabilities = { session: { cursors: {} } }, version = "2026.9.6" } = {}) {
  const sent = [];
  const editor = new Editor({ notify: (_, { update }) => Promise.resolve(sent.push(update)) }, capabilities, "s");
  const cursors = new Cursors(editor, { hello: { server: { version } } });
  const ignore = () => {};
  const parts = {
    ...{ editor, cursors, steers: new Map(), handover: { expect: ignore }, lender: { loan: ignore } },
    ...{ record: { noteTurn: ignore }, services: { log: ignore, settings: {}, ledger: { append: ignore } } },
    runner: { prompt: (id) => ids.push(id) },
  };
  const [ids, names] = [[], []];
  const named = (line) => ids.reduce((line, id, index) => line.replaceAll(id, names[index]), line);
  return {
    withdraw: (isGone) => cursors.withdraw((id) => isGone(named(id))),
    own(name, text = name) {
      names.push(name);
      new OwnTurn(parts, { blocks: promptOf(text), prompt: {} }).show(WORDS);
    },
    other: (turnId, isOnGateway = true) =>
      new OtherTurn(parts, { turnId, isOnGateway }).show({ type: "turn_started", prompt: promptOf(turnId) }),
    told: () =>
      sent.filter(({ cursorId }) => cursorId).map(({ cursorId, anchor }) =>
        anchor ? `${cursorId} ${anchor.position} ${anchor.messageId}` : `${cursorId} withdrawn`
      ).map(named),
  };
}

Deno.test("a cursor hangs on something that the editor has, and is withdrawn once", () => {
  const { withdraw, own, other, told } = session();
  own("a");
  own("b");
  other("c");
  own("d", "/stop");
  for (const _ of [1, 2]) withdraw((id) => !["a", "b"].includes(id));
  assert.deepEqual(told(), ["b after a:answer:0", "c before c:user", "c withdrawn"]);
});

Deno.test("a replay has no cursor at a turn that only the ledger has", () => {
  const { other, told } = session();
  other("a", false);
  other("b");
  assert.deepEqual(told(), ["b before b:user"]);
});

Deno.test("no cursor goes to a client that declares none, nor comes from a release that cannot fork at one", () => {
  for (const { own, other, told } of [session({ capabilities: {} }), session({ version: "2026.6.11" })]) {
    other("a");
    own("b");
    assert.deepEqual(told(), []);
  }
});
