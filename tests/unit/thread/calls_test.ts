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
