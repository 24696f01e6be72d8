import assert from "node:assert/strict";
import { CUT_SHORT, NEVER_RAN, NOT_RESUMED_YET, verdictOf } from "../../src/gateway/turns/verdict.ts";

const idle = { busy: false, interrupted: false, queuedRunIds: [] };
const busy = { ...idle, busy: true, runId: "other" };
const restarted = { activity: { ...idle, interrupted: true }, mayBeResumed: true };
const turn = (stopReason) => ({ id: "t", rows: stopReason ? [{ role: "assistant", content: [], stopReason }] : [] });

const done = { type: "turn_completed", reason: "end_turn" };
const atLimit = { type: "turn_completed", reason: "max_tokens" };
const failed = { type: "turn_failed", message: "No." };
const aborted = { type: "turn_cancelled", elsewhere: true };

const USUAL = { activity: idle, stored: [turn()], acknowledged: true, children: "done" };

/** A situation, how its facts differ from the usual, and the verdict: its kind, ending or run, and patience. */
const CASES = [
  ["its own run is active", { ownRunIsActive: true, stored: [turn("error")] }, ["running"]],
  ["a child works on", { children: "working", reported: done }, ["running"]],
  ["the parent is answering a child", { children: "reporting", reported: done, activity: busy }, ["running"]],
  ["the parent's answer is overdue", { children: "reporting", reported: done }, ["ended", done, 15_000]],
  ["it ended unseen", { stored: [turn("stop")] }, ["ended", done, 0]],
  ["it was aborted unseen", { stored: [turn("aborted")] }, ["ended", aborted, 0]],
  ["it failed after a whole message", { stored: [turn("stop")], reported: failed }, ["ended", failed, 0]],
  ["its token limit was called an error", { stored: [turn("length")], reported: failed }, ["ended", atLimit, 0]],
  ["its silence was called an abort", { stored: [turn("stop")], reported: aborted }, ["ended", done, 0]],
  ["a later turn has begun", { stored: [turn(), turn()], activity: busy }, ["ended", CUT_SHORT, 0]],
  ["its send went astray", { stored: [], acknowledged: false }, ["unsent"]],
  ["its acknowledgement went astray", { acknowledged: false, activity: busy }, ["running", "other"]],
  ["it is queued", { stored: [], activity: busy, reported: done, handedOver: true }, ["running"]],
  ["it goes on under a new id", { activity: busy, reported: done, handedOver: true }, ["running", "other"]],
  ["it waits to be resumed", restarted, ["ended", NOT_RESUMED_YET, 300_000]],
  ["a shutdown aborted it", { ...restarted, stored: [turn("aborted")] }, ["ended", NOT_RESUMED_YET, 300_000]],
  ["it ended before the restart", { ...restarted, stored: [turn("stop")] }, ["ended", done, 0]],
  ["the gateway resumes nothing", { ...restarted, mayBeResumed: false }, ["ended", CUT_SHORT, 3_000]],
  ["a restart left no trace of it", { stored: [] }, ["ended", NEVER_RAN, 3_000]],
];

for (const [situation, facts, expected] of CASES) {
  Deno.test(`verdictOf() a turn when ${situation}`, () => {
    const { is, adopt, ending, patienceMs } = verdictOf({ ...USUAL, ...facts });
    assert.deepEqual([is, adopt, ending, patienceMs].filter((part) => part !== undefined), expected);
  });
}
