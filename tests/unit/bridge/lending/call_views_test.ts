import assert from "node:assert/strict";
import { CallViews } from "../../../../src/bridge/lending/call_views.ts";

const CALL = { kind: "edit", title: "Edit a" };
const MADE = { ok: true, output: "Changed a.", diffs: [], change: { before: "1", after: "2", starts: [] } };

function editInTurn(stopCalls = () => Promise.resolve()) {
  const [views, outcomes] = [new CallViews({}, "/p", []), []];
  const { promise: ended, resolve: end } = Promise.withResolvers();
  const turn = views.shownBy({ show: ({ outcome }) => outcome && outcomes.push(outcome), end }, stopCalls);
  return { turn, ended, outcomes, view: views.open("t", CALL, false, new AbortController().signal) };
}

Deno.test("an edit belongs to its turn, though the gateway never shows its call", () => {
  const { turn, outcomes, view } = editInTurn();
  view.finish(MADE);
  turn.end({});
  assert.deepEqual(outcomes, [MADE]);
});

Deno.test("an edit that the gateway has given up shows as it really went", () => {
  const { turn, outcomes, view } = editInTurn();
  turn.show({ type: "tool_started", id: "t", call: CALL });
  turn.show({ type: "tool_finished", id: "t", outcome: { ok: false, output: "Aborted." } });
  view.finish(MADE);
  assert.deepEqual(outcomes, [MADE]);
});

Deno.test("a turn's end waits for an edit that is under way", async () => {
  const { turn, ended, outcomes, view } = editInTurn(() => Promise.resolve().then(() => view.finish(MADE)));
  turn.end({});
  await ended;
  assert.deepEqual(outcomes, [MADE]);
});
