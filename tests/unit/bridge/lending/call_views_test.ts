import assert from "node:assert/strict";
import { CallViews } from "../../../../src/bridge/lending/call_views.ts";

const CALL = { kind: "edit", title: "Edit a" };
const MADE = { ok: true, output: "Changed a.", diffs: [], change: { before: "1", after: "2", starts: [] } };

function editInTurn() {
  const [views, outcomes] = [new CallViews({}, "/p", []), []];
  const turn = views.shownBy({ show: ({ outcome }) => outcome && outcomes.push(outcome), end() {} });
  return { turn, outcomes, view: views.open("t", CALL, { isOfSubagent: false, signal: new AbortController().signal }) };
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
