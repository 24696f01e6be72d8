import assert from "node:assert/strict";
import { setImmediate as settle } from "node:timers/promises";
import { pacedStream } from "../../../src/client/paced_stream.ts";

const LINES_PER_READ = 100;

/** An agent whose output is `reads` batches of numbered messages, and then its end or `failure`. */
function flooding(reads, failure?) {
  const agent = { sent: 0, wasHungUpOn: false };
  const line = () => `${JSON.stringify({ jsonrpc: "2.0", method: "say", params: agent.sent++ })}\n`;
  const output = new ReadableStream({
    async pull(controller) {
      if (reads-- > 0) {
        return controller.enqueue(new TextEncoder().encode(Array.from({ length: LINES_PER_READ }, line).join("")));
      }
      await settle();
      return failure ? controller.error(failure) : controller.close();
    },
    cancel: () => void (agent.wasHungUpOn = true),
  }, { highWaterMark: 0 });
  return { agent, messages: pacedStream(new WritableStream(), output).readable };
}

const upTo = (count) => Array.from({ length: count }, (_, index) => index);

Deno.test("an agent's flood is read no faster than it is taken, and arrives whole", async () => {
  const { agent, messages } = flooding(50);
  const taken = [];
  let mostWaiting = 0;
  for await (const { params } of messages) {
    if (taken.push(params) % LINES_PER_READ === 1) await settle();
    mostWaiting = Math.max(mostWaiting, agent.sent - taken.length);
  }
  assert.deepEqual(taken, upTo(50 * LINES_PER_READ));
  assert.ok(mostWaiting <= 5 * LINES_PER_READ, `${mostWaiting} messages waited.`);
});

Deno.test("what an agent sent before its output failed comes before the failure", async () => {
  const { messages } = flooding(1, new Error("The pipe broke."));
  const taken = [];
  await assert.rejects(async () => {
    for await (const { params } of messages) await settle(taken.push(params));
  }, /The pipe broke/);
  assert.deepEqual(taken, upTo(LINES_PER_READ));
});

Deno.test("hanging up on a flood lets go of the agent's output", async () => {
  const { agent, messages } = flooding(Infinity);
  await settle();
  await messages.cancel();
  await settle();
  assert.equal(agent.wasHungUpOn, true);
});
