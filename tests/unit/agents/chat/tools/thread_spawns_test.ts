import assert from "node:assert/strict";
import { ThreadSpawns } from "../../../../../src/agents/chat/tools/thread_spawns.ts";
import { Failure } from "../../../../../src/common/errors.ts";
import { until } from "../../../../../harness/mod.ts";
import { LOST, open, TOPIC } from "../fake_chat.ts";

const SPAWN = { key: "call", request: { task: "work" }, chat: { conversation: TOPIC, reference: "conv_t7" } };

/** Starts a spawn whose topic waits in the chat's queue, and gives the means to end that wait. */
async function heldUp(it) {
  const queue = Promise.withResolvers();
  it.gateway.fault = (when, method) => when === "before" && method === "message.action" && queue.promise;
  const spawns = new ThreadSpawns(it.context, it.binder, 0);
  assert.deepEqual([await spawns.start(SPAWN), await spawns.start(SPAWN)], [undefined, undefined]);
  it.gateway.fault = () => {};
  return queue;
}
const finished = (it) => until(() => it.context.checkpoints.pendingSpawns().length === 0);

Deno.test("a spawn is answered while its thread waits, and runs once when that is made", async () => {
  await using it = open();
  (await heldUp(it)).resolve();
  await finished(it);
  await until(() => it.runtime.prompts.length > 0);
  assert.deepEqual([it.runtime.prompts, it.gateway.topics.length], [["work"], 1]);
});

Deno.test("a spawn that was answered is taken up after a restart", async () => {
  await using it = open();
  (await heldUp(it)).reject(LOST);
  new ThreadSpawns(it.context, it.binder).resume();
  await until(() => it.runtime.prompts.includes("work"));
  await finished(it);
});

Deno.test("the chat is told once of a spawn that fails after it was answered", async () => {
  await using it = open();
  (await heldUp(it)).reject(new Failure("failed", "No rights."));
  await finished(it);
  assert.deepEqual(await it.deliver(), ["The agent that was to work in a new thread was not started. No rights."]);
});
