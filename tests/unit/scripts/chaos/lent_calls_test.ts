import assert from "node:assert/strict";
import { flawIn } from "../../../../scripts/chaos/compare.ts";
import { flawInEffect, flawInLentCalls, reportToModel } from "../../../../scripts/chaos/lent_calls.ts";
import { turnsOf } from "../../../../scripts/chaos/transcript.ts";
import { NOT_CONNECTED } from "../../../../src/plugin/lease.ts";

const edit = { tool: "project_edit", mark: "E", isAllowed: true };
const command = { tool: "project_run", mark: "C", isAllowed: true };
const [EDITED, RAN] = ["project_edit gave Changed a.", "project_run gave out"];
const turn = { prompt: "Go.", truth: { said: ["One.", EDITED, RAN], thought: [] }, lent: [edit, command] };
const showing = (...calls) => [{ prompt: "Go.", said: ["One.", ...calls], thought: [] }];
const whole = { turn, isWhole: true };
const cancelled = { turn, isWhole: false, answered: showing()[0] };
const LAPSED = `This call may or may not have taken effect. ${NOT_CONNECTED}`;

const SHOWN = [
  ["passes calls that were made once", [EDITED, RAN], whole, "EC", undefined],
  ["sees a doubled edit", [EDITED, RAN], whole, "EEC", /"E" took effect 2 times/],
  ["sees a doubled command, even in doubt", [EDITED, "project_run is in doubt"], whole, "ECC", /"C" took effect 2/],
  ["sees a lost edit", [EDITED, RAN], whole, "C", /"E" took effect 0 times, but is done/],
  ["sees a lost command in a cancelled turn", [EDITED, RAN], cancelled, "E", /"C" took effect 0 times, but is done/],
  ["passes a failed call that was not made", [EDITED, "project_run failed"], whole, "E", undefined],
  ["sees a failed call that was made", [EDITED, "project_run failed"], whole, "EC", /"C" .* but is not done/],
  ["passes a call in doubt that was made", [EDITED, "project_run is in doubt"], whole, "EC", undefined],
  ["passes a command that a cancel stopped", [EDITED, "project_run failed"], cancelled, "EC", undefined],
  ["sees an edit that a cancel hid", [], cancelled, "E", /"E" .* but is not done. It shows: nothing/],
  ["sees a command that a cancel hid", [EDITED], cancelled, "EC", /"C" .* but is not done. It shows: nothing/],
  ["sees an edit that a cancel disowned", ["project_edit failed"], cancelled, "E", /"E" .* but is not done/],
];

for (const [rule, calls, played, marks, expected] of SHOWN) {
  Deno.test(`the judge of lent calls ${rule}`, () => {
    const flaw = flawInLentCalls(showing(...calls), [played], "both", [...marks]);
    expected ? assert.match(flaw, expected) : assert.equal(flaw, undefined);
  });
}

Deno.test("the judge of lent calls sees one that was made without leave", () => {
  assert.match(flawInEffect({ ...command, isAllowed: false }, ["C"], "in doubt"), /without leave/);
});

Deno.test("the judge of lent calls sees that the model was misled", () => {
  const isMisled = (result) => [[], ["C"]].map((lines) => Boolean(flawInEffect(command, lines, reportToModel(result))));
  assert.deepEqual(isMisled("out\n\n(Command exited with code 0)"), [true, false]);
  assert.deepEqual(isMisled("Changed a."), [true, false]);
  assert.deepEqual(isMisled(NOT_CONNECTED), [false, true]);
  assert.deepEqual(isMisled(LAPSED), [false, false]);
});

Deno.test("a lent call may fail only in a turn that has lost its loan, and nothing else may differ there", () => {
  const lost = { ...whole, hasLostLoan: true };
  const passes = (played, ...calls) => flawIn(showing(...calls), [played], "both") === undefined;
  assert.equal(passes(lost, "project_edit is in doubt", "project_run failed"), true);
  assert.equal(passes(whole, EDITED, "project_run failed"), false);
  assert.equal(passes(whole, EDITED, "project_run is in doubt"), false);
  assert.equal(passes(lost, EDITED), false);
  assert.equal(passes(lost, EDITED, "project_run is running"), false);
  assert.equal(passes(lost, "project_run failed", RAN), false);
});

Deno.test("a failed call is in doubt only if it says so", () => {
  const lineOf = (output) =>
    turnsOf([
      { sessionUpdate: "tool_call", toolCallId: "1", name: "project_run" },
      { sessionUpdate: "tool_call_update", toolCallId: "1", status: "failed", rawOutput: { output } },
    ])[0].said[0];
  assert.deepEqual([LAPSED, NOT_CONNECTED].map(lineOf), ["project_run is in doubt", "project_run failed"]);
});

Deno.test("a resumed turn has to show all that came before the restart", () => {
  const resumptions = [{ said: ["One.", EDITED, "Resumed."], thought: [] }];
  const played = { turn: { ...turn, resumptions }, isWhole: true, hasLostLoan: true };
  const passes = (...lines) => flawIn(showing(...lines), [played], "both") === undefined;
  assert.deepEqual([passes(EDITED, "Resumed."), passes("Resumed."), passes(EDITED)], [true, false, false]);
});
