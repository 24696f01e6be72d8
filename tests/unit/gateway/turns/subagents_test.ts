import assert from "node:assert/strict";
import { GatewayRpcError } from "../../../../src/gateway/link/frames.ts";
import { storedRows } from "../../../../src/gateway/turns/rows.ts";
import { splitTurns } from "../../../../src/gateway/turns/stored_turns.ts";
import { readChildren, stopSubagents, subagentStates } from "../../../../src/gateway/turns/subagents.ts";

const NOW = 100_000;
const ACTIVE = { subagentRunState: "active", status: "running" };
const DONE = { subagentRunState: "historical", status: "done", endedAt: NOW - 2_000 };
const LONG_DONE = { ...DONE, endedAt: 2_000 };

const answer = (timestamp, runId) => (
  { role: "assistant", content: "So.", stopReason: "stop", timestamp, __openclaw: { runId } }
);
const steered = (fields) => ({
  role: "user",
  content: "<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>",
  timestamp: NOW,
  ...fields,
});

/** A gateway whose subagents, `kid0` and so on, have these session rows. */
function gatewayWith(sessions, uptimeMs = 60_000, version = "2026.9.6") {
  const aborted = [];
  const replies = {
    "sessions.describe": (key) => ({ session: sessions[key.at(-1)] && { key, ...sessions[key.at(-1)] } }),
    "sessions.get": () => ({ messages: [answer(0)] }),
    "sessions.abort": (key) => aborted.push(key),
  };
  const call = (method, { key }) => Promise.resolve(replies[method](key));
  const refs = sessions.map((_, i) => ({ sessionKey: `agent:main:subagent:${i}`, runId: `kid${i}` }));
  return {
    gateway: {
      now: NOW,
      startedAt: Date.now() - uptimeMs,
      ready: () => Promise.resolve({ server: { version } }),
      call,
    },
    refs,
    aborted,
  };
}

async function statesOf({ sessions, rows = [], activity = {}, key = "agent:main:main", isQuiet, uptimeMs, version }) {
  const { gateway, refs } = gatewayWith(sessions, uptimeMs, version);
  const turns = splitTurns(storedRows.parse([{ role: "user", content: "Go" }, answer(1_000), ...rows]));
  const children = await readChildren(gateway, refs.map((ref) => ({ ...ref, isQuiet })));
  return [...subagentStates(children, { key, turns, activity }, NOW).values()];
}

const CASES = [
  ["runs", { sessions: [ACTIVE] }, ["working"]],
  ["is about to start", { sessions: [{ subagentRunState: "interrupted", updatedAt: NOW }] }, ["working"]],
  ["a restart cut off", { sessions: [{ subagentRunState: "interrupted", updatedAt: NOW - 9_000 }], uptimeMs: 1_000 }, [
    "done",
  ]],
  ["has yielded", { sessions: [{ ...DONE, subagentRunState: "paused" }] }, ["working"]],
  ["waits for its own subagents", { sessions: [{ ...DONE, hasActiveSubagentRun: true }] }, ["working"]],
  ["has just ended", { sessions: [DONE] }, ["reporting"]],
  ["has just ended under an acp: key", { sessions: [DONE], key: "agent:main:acp:1" }, ["done"]],
  ["was spawned to end quietly", { sessions: [DONE], isQuiet: true }, ["done"]],
  ["was stopped on 2026.6.11", { sessions: [{ ...DONE, status: "killed" }], version: "2026.6.11" }, ["reporting"]],
  ["is gone", { sessions: [null] }, ["done"]],
  ["was never reported", { sessions: [LONG_DONE] }, ["done"]],
  ["ended long ago, while its parent is busy", { sessions: [LONG_DONE], activity: { busy: true } }, ["reporting"]],
  ["ended during a long answer", { sessions: [LONG_DONE], activity: { endedAt: NOW } }, ["reporting"]],
  ["ended long before its parent's run", { sessions: [LONG_DONE], rows: [answer(NOW, "own")] }, ["reporting"]],
  ["was answered, and another not", { sessions: [DONE, DONE], rows: [answer(NOW, "announce:v1:s:kid1")] }, [
    "reporting",
    "done",
  ]],
  ["was steered into a run", { sessions: [DONE], rows: [steered({ idempotencyKey: "announce:v1:s:kid0:w" })] }, [
    "done",
  ]],
  ["was steered in without a name", { sessions: [DONE], rows: [steered()] }, ["done"]],
  ["was answered without a name", { sessions: [DONE], rows: [answer(NOW)] }, ["done"]],
  ["ended after such an answer", { sessions: [DONE], rows: [answer(DONE.endedAt - 1)] }, ["reporting"]],
  ["may or may not be the one answered", { sessions: [DONE, DONE], rows: [answer(NOW)] }, ["reporting", "reporting"]],
  ["was answered, as was the other", { sessions: [DONE, DONE], rows: [answer(NOW), answer(NOW)] }, ["done", "done"]],
];

for (const [what, facts, expected] of CASES) {
  Deno.test(`a subagent that ${what} is ${expected[0]}`, async () => {
    assert.deepEqual((await statesOf(facts)).map(({ is }) => is), expected);
  });
}

Deno.test("a subagent ends as its session says, and one that was killed is not reported", async () => {
  const sessions = [DONE, { ...DONE, status: "killed" }, { ...DONE, status: "failed", lastRunError: "No key." }];
  assert.deepEqual((await statesOf({ sessions })).map(({ is, ending }) => [is, ending]), [
    ["reporting", { type: "turn_completed", reason: "end_turn" }],
    ["done", { type: "turn_cancelled" }],
    ["reporting", { type: "turn_failed", message: "No key." }],
  ]);
});

Deno.test("stopSubagents() aborts the sessions of those at work, and no other", async () => {
  const { gateway, refs, aborted } = gatewayWith([DONE, ACTIVE, null]);
  await stopSubagents(gateway, refs);
  assert.deepEqual(aborted, [refs[1].sessionKey]);
});

Deno.test("a subagent that the gateway refuses to describe counts as gone", async () => {
  const { gateway, refs } = gatewayWith([ACTIVE]);
  gateway.call = (method) => Promise.reject(new GatewayRpcError(method, { code: "", message: "no such agent" }, []));
  assert.deepEqual(await readChildren(gateway, refs), [{ ...refs[0], session: undefined, rows: [] }]);
});
