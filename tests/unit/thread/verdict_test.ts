import assert from "node:assert/strict";
import { CUT_SHORT, DROPPED, NOT_RESUMED_YET, verdictOf } from "../../../src/thread/verdict.ts";

const idle = { busy: false, interrupted: false, queuedRunIds: [] };
const busy = { ...idle, busy: true, runId: "other" };
const restarted = { activity: { ...idle, interrupted: true }, startedAt: 500 };
const stored = (stopReason?, more = {}) => ({
  id: "t",
  trigger: "prompt",
  rows: stopReason ? [{ role: "assistant", content: [], stopReason, ...more }] : [],
});
const later = { id: "u", trigger: "prompt", rows: [] };
const subagent = (is) => ({ reading: { subagents: [{ runId: "kid" }] }, subagents: new Map([["kid", { is }]]) });

const done = { type: "turn_completed", reason: "end_turn" };
const atLimit = { type: "turn_completed", reason: "max_tokens" };
const failed = { type: "turn_failed", message: "No." };
const aborted = { type: "turn_cancelled" };

/** A turn and a snapshot in one. */
const USUAL = {
  id: "t",
  runId: "t",
  runs: new Map([["t", "live"]]),
  beganAt: 100,
  isCommand: false,
  prompt: { is: "sent" },
  reachedModel: true,
  reading: { subagents: [] },
  activity: idle,
  turns: [stored()],
  startedAt: 0,
  key: "agent:main:k",
  now: 1_000,
};

/** A situation, how it differs from the usual, and the verdict: "streaming", "awaiting", or an ending and its patience. */
const CASES = [
  ["its own run is active", { activity: { ...busy, runId: "t" }, turns: [stored("error")] }, ["streaming"]],
  ["a subagent works on", { ...subagent("working"), reported: done }, ["running"]],
  ["the parent is answering a subagent", { ...subagent("reporting"), reported: done, activity: busy }, ["running"]],
  ["the parent's answer is overdue", { ...subagent("reporting"), reported: done }, [done, 15_000]],
  ["it ended unseen", { turns: [stored("stop")] }, [done, 0]],
  ["its run goes on after a whole message", { turns: [stored("stop")], activity: busy }, ["running"]],
  ["it was aborted unseen", { turns: [stored("aborted")] }, [aborted, 0]],
  ["it failed after a whole message", { turns: [stored("stop")], reported: failed }, [failed, 0]],
  [
    "its row has the model's own error",
    { turns: [stored("error", { errorMessage: "400" })], reported: failed },
    [{ ...failed, message: "No. The model said: 400" }, 0],
  ],
  [
    "it failed unseen before its run began",
    { turns: [stored("error", { errorMessage: "No.", failedRunId: "t" })] },
    [failed, 3_000],
  ],
  ["its token limit was called an error", { turns: [stored("length")], reported: failed }, [atLimit, 0]],
  ["its silence was called an abort", { turns: [stored("stop")], reported: aborted }, [done, 0]],
  ["a later turn has begun", { turns: [stored(), later], activity: busy }, [CUT_SHORT, 0]],
  ["a job has posted in its midst", { turns: [stored(), { ...later, trigger: "post" }], activity: busy }, ["awaiting"]],
  ["the gateway names a waiting steer as its run", { isHeard: true, activity: busy, turns: [stored("stop")] }, [
    "streaming",
  ]],
  [
    "it was steered into the turn before",
    {
      turns: [{
        ...later,
        rows: [{ role: "user", idempotencyKey: "t:user", content: [], __openclaw: { steerTargetRunId: "u" } }],
      }],
    },
    ["joined"],
  ],
  ["its send went astray", { turns: [], prompt: { is: "unknown", sentAt: 0 } }, ["unsent"]],
  ["its acknowledgement went astray", { prompt: { is: "unknown", sentAt: 0 }, activity: busy }, ["awaiting"]],
  ["it is queued", { turns: [], activity: busy, reported: done, reachedModel: false }, ["running"]],
  ["it was dropped from the queue", { turns: [], reported: done, reachedModel: false }, [DROPPED, 3_000]],
  ["a plugin handled it without a word", { reported: done, reachedModel: false }, [done, 3_000]],
  ["it is a command without a reply", { turns: [], reported: done, reachedModel: false, isCommand: true }, [
    done,
    3_000,
  ]],
  ["it came from elsewhere, and may be a command", { reported: done, reachedModel: false, isCommand: undefined }, [
    done,
    3_000,
  ]],
  ["it goes on under a new id", { activity: busy, reported: done, reachedModel: false }, ["awaiting"]],
  ["it waits to be resumed", restarted, ["awaiting"]],
  ["a shutdown aborted it", { ...restarted, turns: [stored("aborted")] }, ["awaiting"]],
  ["it has waited five minutes to be resumed", { ...restarted, now: 300_500 }, [NOT_RESUMED_YET, 0]],
  ["it ended before the restart", { ...restarted, turns: [stored("stop")] }, [done, 0]],
  ["the gateway resumes nothing under its key", { ...restarted, key: "agent:main:acp:k" }, [CUT_SHORT, 3_000]],
  ["a restart left no trace of it", { turns: [] }, [DROPPED, 3_000]],
];

for (const [situation, changes, expected] of CASES) {
  Deno.test(`verdictOf() a turn when ${situation}`, () => {
    const facts = { ...USUAL, ...changes };
    const { is, isStreaming, awaits, ending, patienceMs } = verdictOf(facts, facts, facts.key, facts.now);
    assert.deepEqual(
      ending ? [ending, patienceMs] : [isStreaming ? "streaming" : awaits === "run" ? "awaiting" : is],
      expected,
    );
  });
}
