import assert from "node:assert/strict";
import { readSnapshot } from "../../../src/thread/calls.ts";
import { Transcript } from "../../../src/thread/transcript.ts";

const key = "agent:main:main";
const prompt = (id) => ({ role: "user", content: id, idempotencyKey: `${id}:user`, __openclaw: { id } });

/** The gateway names our run as the one that is going, and has stored a phone's prompt. */
async function promptsRead(pending) {
  const replies = {
    "chat.history": {
      sessionInfo: { hasActiveRun: true },
      inFlightRun: { runId: "ours" },
      pendingInputs: { items: pending },
    },
    "sessions.get": { messages: [prompt("phone")] },
  };
  const gateway = { startedAt: 0, call: (method, _params, reply) => Promise.resolve(reply.parse(replies[method])) };
  const request = { from: "last_turn", isLive: false, afterGap: false, unlessStreaming: ["ours"], subagents: [] };
  const { turns } = await readSnapshot({ gateway, key, transcript: new Transcript(gateway, { key }) }, request);
  return turns.map(({ id }) => id);
}

Deno.test("a snapshot leaves out the rows while a run that is followed streams", async () => {
  assert.deepEqual(await promptsRead([]), []);
});

Deno.test("a snapshot has the going turn's rows when the run that the gateway names is only queued", async () => {
  assert.deepEqual(await promptsRead([{ runId: "ours", state: "queued" }]), ["phone"]);
});

/** A steer is queued after the first read of the activity, and its row is marked as a steer's by the third read of rows. */
async function snapshotAcrossSteer({ runBeganAt }) {
  const activities = [
    { sessionInfo: { startedAt: 100 }, inFlightRun: { runId: "ours", startedAt: 100 }, pendingInputs: { items: [] } },
    {
      sessionInfo: { startedAt: runBeganAt },
      inFlightRun: { runId: "steer", startedAt: 200 },
      pendingInputs: { items: [{ runId: "steer", state: "queued" }] },
    },
  ];
  const call = (_method, _params, reply) => reply.parse(activities.length > 1 ? activities.shift() : activities[0]);
  const turn = (id, at) => ({ id, at, trigger: "prompt", rows: [] });
  let reads = 0;
  const transcript = { readNews: () => ({ turns: [turn("ours", 99), ...++reads < 3 ? [turn("steer", 200)] : []] }) };
  const request = { from: "start", isLive: false, afterGap: false, unlessStreaming: [], subagents: [] };
  const { activity, turns } = await readSnapshot({ gateway: { call }, key, transcript }, request);
  return [activity.runId, turns.map(({ id }) => id)];
}

Deno.test("a snapshot keeps the name of a run that a steer hides, and waits for the steer's mark", async () => {
  assert.deepEqual(await snapshotAcrossSteer({ runBeganAt: 100 }), ["ours", ["ours"]]);
});

Deno.test("a snapshot does not give a hidden run the name of the one before it", async () => {
  assert.deepEqual(await snapshotAcrossSteer({ runBeganAt: 150 }), ["steer", ["ours"]]);
});
