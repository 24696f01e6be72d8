import assert from "node:assert/strict";
import { answerAfter, TurnFold } from "../../../src/turn/fold.ts";
import { CORRECTION_MARK } from "../../../src/turn/markdown.ts";

const said = (text, offset = 0, channel = "answer") => ({ type: "text_delta", channel, step: 0, offset, text });
const corrected = (text) => ({ type: "block_final", channel: "answer", step: 0, report: "r", text });

Deno.test("each event of a call has the call as it stands, and only while it runs", () => {
  const fold = new TurnFold();
  const [first, later] = ["bash", "ls"].map((title) => ({ name: "bash", title, kind: "execute" }));
  assert.equal(fold.take({ type: "tool_started", id: "t", call: first }).before, undefined);
  assert.equal(fold.take({ type: "tool_updated", id: "t", call: later }).before, first);
  for (const text of ["a".repeat(4_000), "b"]) fold.take({ type: "tool_progress", id: "t", text });
  assert.deepEqual([...fold.running.keys()], ["t"]);
  const finished = { type: "tool_finished", id: "t", outcome: { ok: true, output: "" } };
  assert.deepEqual(fold.take(finished).tool, { call: later, tail: `${"a".repeat(3_999)}b` });
  assert.deepEqual([fold.running.size, fold.take(finished)], [0, undefined]);
});

Deno.test("a correction is a new message with the same key", () => {
  assert.deepEqual(new TurnFold().take(corrected("Yes.")), { ...said(`${CORRECTION_MARK}\n\nYes.`), report: "r" });
});

const ANSWERS = [
  ["its parts joined", [said("Ye"), said("s.", 2)]],
  ["the last message", [said("No."), said("Yes.")]],
  ["a correction, without its mark", [said("No."), corrected("Yes"), said(".", 3)]],
  ["no thought or status", [said("Yes."), said("Hm.", 0, "thought"), { type: "status", text: "Retrying." }]],
];

for (const [what, events] of ANSWERS) {
  Deno.test(`the answer is ${what}`, () => assert.equal(events.reduce(answerAfter, ""), "Yes."));
}
