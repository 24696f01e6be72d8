import assert from "node:assert/strict";
import { Failure } from "../../../src/common/errors.ts";
import { EMPTY_SNAPSHOT } from "../../../src/thread/calls.ts";
import { initialState } from "../../../src/thread/state.ts";
import { nextTickAt, step } from "../../../src/thread/step.ts";

const place = { key: "agent:main:k", keyInEvents: "agent:main:k", roots: { gateway: "/", editor: "/" } };

Deno.test("a turn whose rows are refused outlasts a drain, and gives up one grace later", () => {
  const activity = { ...EMPTY_SNAPSHOT.activity, busy: true, runId: "t" };
  const snapshot = { ...EMPTY_SNAPSHOT, activity, turns: [{ id: "t", trigger: "prompt", rows: [] }] };
  const refusal = { type: "call_failed", failure: new Failure("unreachable", "Overloaded."), retryInMs: 1_000 };
  let [thread, effects] = step(initialState(place, 10_000), { type: "load", recorded: [], snapshot, place }, 0);
  let now = 0;
  while (thread.turns.length > 0 && now < 600_000) {
    if (!thread.call) now = nextTickAt(thread);
    [thread, effects] = step(thread, thread.call ? refusal : { type: "tick" }, now);
  }
  assert.equal(now, 340_000);
  assert.match(effects.at(-1).outcome.failure.message, /^Gave up after 10 s\. Overloaded\./);
});

Deno.test("a cancel spares a run that was taken for its turn's, once that has stored a prompt of its own", () => {
  const activity = { ...EMPTY_SNAPSHOT.activity, busy: true, runId: "other", listsQueue: true };
  const snapshot = { ...EMPTY_SNAPSHOT, activity, turns: [{ id: "t", trigger: "prompt", rows: [] }] };
  const abortedAfter = (...events) => {
    let [thread, effects] = step(initialState(place, 10_000), { type: "load", recorded: [], snapshot, place }, 0);
    for (const input of [{ type: "snapshot", snapshot, place }, ...events, { type: "cancel", turnIds: ["t"] }]) {
      [thread, effects] = step(thread, input, 0);
      if (thread.call?.type === "read_snapshot") thread = { ...thread, call: undefined };
    }
    return effects.find(({ type }) => type === "abort").runIds;
  };
  assert.deepEqual(abortedAfter(), ["t", "other"]);
  assert.deepEqual(abortedAfter({ type: "session", signal: { is: "row", id: "other", of: "prompt" } }), ["t"]);
});

Deno.test("a closing text that is all that is heard after a gap is a command's reply, but not a run's", () => {
  const ending = { is: "ending", ending: { type: "turn_completed", reason: "end_turn" }, text: "Both messages." };
  const effectsOfEnding = (isCommand) => {
    let [thread, effects] = [initialState(place, 10_000), []];
    for (
      const input of [
        { type: "prompt", turnId: "t" },
        { type: "prepared", turnId: "t", isReady: true, isCommand, place },
        { type: "call_failed", failure: new Failure("unreachable", "Cut."), retryInMs: Infinity },
        { type: "signal", runId: "t", signal: ending },
      ]
    ) [thread, effects] = step(thread, input, 0);
    return effects.map(({ type }) => type);
  };
  assert.deepEqual([true, false].map(effectsOfEnding), [["show", "end_turn"], []]);
});
