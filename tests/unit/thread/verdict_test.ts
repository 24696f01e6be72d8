import assert from "node:assert/strict";
import { Runs } from "../../../src/thread/run.ts";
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
const ended = (ending) => ({ is: "ended", ending });
const empty = { is: "empty", ending: done };

/** A turn and a snapshot in one. */
const USUAL = {
  id: "t",
  beganAt: 100,
  prompt: { is: "sent", runId: "t", isCommand: false },
  run: { is: "unseen" },
  reading: { subagents: [] },
  activity: idle,
  turns: [stored()],
  startedAt: 0,
  leadMs: 0,
  key: "agent:main:k",
  now: 1_000,
};

/** A situation, how it differs from the usual, and the verdict: "streaming", "awaiting", or an ending and its patience. */
const CASES = [
  ["its own run is active", { activity: { ...busy, runId: "t" }, turns: [stored("error")] }, ["streaming"]],
  ["a subagent works on", { ...subagent("working"), run: ended(done) }, ["running"]],
  ["the parent is answering a subagent", { ...subagent("reporting"), run: ended(done), activity: busy }, ["running"]],
  ["the parent's answer is overdue", { ...subagent("reporting"), run: ended(done) }, [done, 15_000]],
  ["it ended unseen", { turns: [stored("stop")] }, [done, 0]],
  ["its run goes on after a whole message", { turns: [stored("stop")], activity: busy }, ["running"]],
  ["it was aborted unseen", { turns: [stored("aborted")] }, [aborted, 0]],
  ["it failed after a whole message", { turns: [stored("stop")], run: ended(failed) }, [failed, 0]],
  [
    "its row has the model's own error",
    { turns: [stored("error", { errorMessage: "400" })], run: ended(failed) },
    [{ ...failed, message: "No. The model said: 400" }, 0],
  ],
  [
    "it failed unseen before its run began",
    { turns: [stored("error", { errorMessage: "No.", failedRunId: "t" })] },
    [failed, 3_000],
  ],
  ["its token limit was called an error", { turns: [stored("length")], run: ended(failed) }, [atLimit, 0]],
  ["its silence was called an abort", { turns: [stored("stop")], run: ended(aborted) }, [done, 0]],
  ["a later turn has begun", { turns: [stored(), later], activity: busy }, [CUT_SHORT, 0]],
  ["a job has posted in its midst", { turns: [stored(), { ...later, trigger: "post" }], activity: busy }, ["awaiting"]],
  ["the gateway names a waiting steer as its run", {
    run: { is: "streaming" },
    activity: busy,
    turns: [stored("stop")],
  }, [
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
  ["its send went astray", { turns: [], prompt: { is: "unacknowledged", sentAt: 0 } }, ["unsent"]],
  ["its acknowledgement went astray", { prompt: { is: "unacknowledged", sentAt: 0 }, activity: busy }, ["awaiting"]],
  ["it is queued", { turns: [], activity: busy, run: empty }, ["running"]],
  ["it was dropped from the queue", { turns: [], run: empty }, [DROPPED, 3_000]],
  ["a plugin handled it without a word", { run: empty }, [done, 3_000]],
  ["it is a command without a reply", { turns: [], run: empty, prompt: { isCommand: true } }, [
    done,
    3_000,
  ]],
  ["it came from elsewhere, and may be a command", { run: empty, prompt: { isCommand: undefined } }, [
    done,
    3_000,
  ]],
  ["it goes on under a new id", { activity: busy, run: empty }, ["awaiting"]],
  ["it waits to be resumed", restarted, ["awaiting"]],
  [
    "it was first seen after the restart",
    { ...restarted, beganAt: 900, leadMs: 60, turns: [{ ...stored(), at: 520 }] },
    [
      "awaiting",
    ],
  ],
  ["a shutdown aborted it", { ...restarted, turns: [stored("aborted")] }, ["awaiting"]],
  ["it has waited five minutes to be resumed", { ...restarted, now: 300_500 }, [NOT_RESUMED_YET, 0]],
  ["it ended before the restart", { ...restarted, turns: [stored("stop")] }, [done, 0]],
  ["the gateway resumes nothing under its key", { ...restarted, key: "agent:main:acp:k" }, [CUT_SHORT, 3_000]],
  ["a restart left no trace of it", { turns: [] }, [DROPPED, 3_000]],
];

for (const [situation, changes, expected] of CASES) {
  Deno.test(`verdictOf() a turn when ${situation}`, () => {
    const runs = new Runs(new Map([["t", changes.run ?? USUAL.run]]));
    const facts = { ...USUAL, ...changes, runs, prompt: { ...USUAL.prompt, ...changes.prompt } };
    const { is, isStreaming, awaits, ending, patienceMs } = verdictOf(facts, facts, facts.key, facts.now);
    assert.deepEqual(
      ending ? [ending, patienceMs] : [isStreaming ? "streaming" : awaits === "run" ? "awaiting" : is],
      expected,
    );
  });
}
