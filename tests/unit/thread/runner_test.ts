import assert from "node:assert/strict";
import { mock } from "node:test";
import { setImmediate as settle } from "node:timers/promises";
import { FollowedTurn, transcriptOf } from "../../support/followed_turn.ts";
import { LATEST_GATEWAY, OLDEST_GATEWAY } from "../../../harness/mod.ts";
import { readRecording } from "../../../harness/recording.ts";

const TEXT = readRecording(LATEST_GATEWAY, "text");

/** The recording with another last `chat` event in place of its ending. */
function endingIn(recording, fields) {
  const events = recording.events.filter(({ event }) => event === "agent");
  const { runId, sessionKey } = events[0].payload;
  return { ...recording, events: [...events, { event: "chat", payload: { runId, sessionKey, ...fields } }] };
}

const final = (text) => ({ state: "final", stopReason: "stop", message: { content: [{ type: "text", text }] } });

const ENDINGS = [
  ["a /stop from elsewhere is no silence", { state: "aborted", stopReason: "stop" }, ["It failed."], "turn_cancelled"],
  ["a time limit is a failure", { state: "aborted", stopReason: "timeout" }, ["It failed."], "turn_failed"],
  ["a usage footer is added", final("It failed.\nUsage: 1k"), ["It failed.\nUsage: 1k"], "end_turn"],
  ["a closing text that differs leaves the last word to the rows", final("It broke."), ["It failed."], "end_turn"],
];

for (const [rule, fields, said, ending] of ENDINGS) {
  Deno.test(`ThreadRunner: ${rule}`, async () => {
    using turn = new FollowedTurn(endingIn(readRecording(LATEST_GATEWAY, "failed-command"), fields));
    await Promise.all([turn.follow(), turn.play()]);
    assert.deepEqual(transcriptOf(turn.events), { said: ["exec failed", ...said], thought: [], endings: [ending] });
  });
}

Deno.test("ThreadRunner: once left, it tells nothing of a catch-up that was under way", async () => {
  using turn = new FollowedTurn(TEXT);
  const followed = turn.follow();
  await turn.play(1);
  turn.server.cut();
  await turn.play();
  turn.server.onCall = (method) => method === "sessions.get" && turn.thread.close();
  await turn.reconnect();
  await followed;
  assert.deepEqual(transcriptOf(turn.events), { said: [], thought: [], endings: [] });
});

Deno.test("ThreadRunner: a refusal whose reply was lost is still reported", async () => {
  using turn = new FollowedTurn(TEXT);
  const { server } = turn;
  let sends = 0;
  server.overrides["chat.send"] = () => {
    if (sends++ === 0) server.cut(), server.restore();
    throw new Error("invalid attachment");
  };
  await assert.rejects(turn.follow(), /refused chat.send: invalid attachment/);
  assert.equal(sends, 2);
});

for (const [when, remedy] of [["before", /was not sent/], ["after", /may still be going/]]) {
  Deno.test(`ThreadRunner: the grace runs out ${when} the send`, async () => {
    using turn = new FollowedTurn(TEXT, 20);
    if (when === "before") turn.server.cut();
    const failed = assert.rejects(turn.follow(), remedy);
    await turn.play(2);
    turn.server.cut();
    await failed;
    assert.deepEqual(turn.notices, ["Lost the gateway. Reconnecting…"]);
  });
}

/** Kills the gateway in the midst of the turn. Gives what it holds once it is back, for the test to change. */
async function crash(turn) {
  const { server } = turn;
  await turn.play(1);
  server.cut();
  await turn.play(0);
  const state = {
    history: { sessionInfo: { status: "running" } },
    rows: [{ role: "user", content: "Go.", idempotencyKey: "turn:user" }],
    aborted: [],
  };
  server.runs.length = 0;
  server.startedAt = Date.now() + 1_000;
  server.overrides["chat.history"] = () => state.history;
  server.overrides["sessions.get"] = () => ({ messages: state.rows });
  server.overrides["chat.abort"] = ({ runId }) => {
    state.aborted.push(runId);
    return { aborted: runId === state.history.inFlightRun?.runId };
  };
  return state;
}

/** Runs `test` on a clock that moves on whenever the event loop turns. */
const testOnFastClock = (name, test) =>
  Deno.test(name, async () => {
    mock.timers.enable({ apis: ["setTimeout", "Date"], now: Date.now() });
    let isDone = false;
    const outcome = test().finally(() => isDone = true);
    outcome.catch(() => {});
    try {
      for (let ms = 0; !isDone; ms += 10) {
        assert.ok(ms < 60_000, "The turn hangs.");
        mock.timers.tick(10);
        await settle();
      }
      await outcome;
    } finally {
      mock.timers.reset();
    }
  });

const RESUME_ROW = { role: "user", content: "[System] Go on.", provenance: { kind: "internal_system" } };

testOnFastClock("ThreadRunner: waits for a restarted gateway to resume the run, and says so", async () => {
  using turn = new FollowedTurn(TEXT);
  const followed = turn.follow();
  const state = await crash(turn);
  await turn.reconnect();
  for (let turns = 0; !turn.notices.at(-1).includes("Waiting for it to resume"); await settle()) {
    assert.ok(turns++ < 1_000);
  }
  state.rows.push(RESUME_ROW, { role: "assistant", content: "Resumed.", stopReason: "stop" });
  await followed;
  assert.deepEqual(transcriptOf(turn.events), { said: ["Resumed."], thought: [], endings: ["end_turn"] });
});

testOnFastClock(`ThreadRunner: a restart ends the turn of an acp: session in an error`, async () => {
  using turn = new FollowedTurn(readRecording(OLDEST_GATEWAY, "text"), 60_000, "agent:main:acp:test");
  const followed = turn.follow();
  await crash(turn);
  await turn.reconnect();
  await followed;
  assert.match(turn.events.at(-1).message, /stopped before it had finished/);
});

testOnFastClock("ThreadRunner: a cancel during a restart stops the resumed run", async () => {
  using turn = new FollowedTurn(TEXT);
  turn.follow();
  const state = await crash(turn);
  const aborted = turn.cancel();
  await turn.reconnect();
  await turn.play(0);
  state.history = { inFlightRun: { runId: "resumed" } };
  state.rows.push(RESUME_ROW);
  await aborted;
  assert.deepEqual(state.aborted, ["turn", "resumed"]);
});

Deno.test("ThreadRunner: a cancel during an outage spares the run that comes next", async () => {
  using turn = new FollowedTurn(TEXT);
  const { server } = turn;
  const calls = [];
  turn.follow();
  await turn.play(1);
  server.cut();
  await turn.play(0);
  server.onCall = (method, moment) => moment === "received" && calls.push(method);
  server.overrides["chat.history"] = () => ({ inFlightRun: { runId: "someone else's" } });
  await Promise.all([turn.cancel(), turn.reconnect()]);
  assert.ok(server.runs[0].playback.aborted);
  assert.equal(calls.filter((method) => method === "chat.abort").length, 1);
});

const COMMAND = readRecording(OLDEST_GATEWAY, "failed-command");

Deno.test("ThreadRunner: a gap in the frame numbers is caught up from the rows", async () => {
  using turn = new FollowedTurn(COMMAND);
  const followed = turn.follow();
  await turn.play(1);
  turn.server.dropsEvents = true;
  await turn.play();
  turn.server.tellAll(JSON.stringify({ type: "event", event: "tick", seq: COMMAND.events.length + 1 }));
  await settle();
  assert.equal(turn.gateway.hello, undefined);
  await turn.reconnect();
  await followed;
  assert.deepEqual(transcriptOf(turn.events).said, ["exec failed", "It failed."]);
});

Deno.test("ThreadRunner: a listener that throws holds up neither the thread's calls nor its ending", async () => {
  using turn = new FollowedTurn(COMMAND);
  turn.onShow = ({ type }) => assert.ok(!type.startsWith("tool_"), "it cannot be drawn");
  await Promise.all([turn.follow(), turn.play()]);
  assert.deepEqual(transcriptOf(turn.events), { said: ["It failed."], thought: [], endings: ["end_turn"] });
  assert.equal(turn.threadNotices.length, 1);
  assert.match(turn.threadNotices[0], /it cannot be drawn.*reopen/);
});
