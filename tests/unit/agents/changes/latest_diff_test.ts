/** A run's changes, from the control plane to the chat. */
import assert from "node:assert/strict";
import { latestDiff } from "../../../../src/agents/changes/latest_diff.ts";
import { until } from "../../../../harness/mod.ts";
import { DIRECT, open, SECRET } from "../chat/fake_chat.ts";

const FILES = [{ path: "a", change: "modified", lines: { added: 1, removed: 0 } }];
const finding = (...changes) => ({ during: async (_folder, work) => [await work(), changes.shift()] });

async function run(it, sessionId) {
  const { runId } = it.plane.prompt(crypto.randomUUID(), sessionId, "work");
  await until(() => it.store.run(runId).state === "completed");
  return runId;
}

Deno.test("a run ends with its changed files, and /agent diff sends the last diff without secrets", async () => {
  await using it = open(finding({ files: FILES, diff: { text: `+<T> ${SECRET}\n` } }, { files: [] }));
  const { sessionId } = await it.bind();
  await it.deliver();
  assert.equal(await it.say("/agent diff"), "No run has changed a file.");
  await run(it, sessionId);
  assert.deepEqual(await it.deliver(), ["Done.\n\n1 file changed:\nM `a` +1 −0\n`/agent diff` gives the diff."]);
  await run(it, sessionId);
  await it.say("/agent diff");
  assert.deepEqual(it.gateway.files, [[`${sessionId}.diff.txt`, "+<T> ***\n"]]);
});

Deno.test("a chat that asked for one task gets its changed files, and its diff once it is closed", async () => {
  await using it = open(finding({ files: FILES, diff: { text: "+x\n" } }));
  await it.say("/agent help", { sessionKey: DIRECT });
  const [{ conversation }] = it.context.checkpoints.sentPosts();
  it.plane.spawn("key", { task: "work", replyTo: conversation });
  await until(() => it.plane.status().length === 0);
  assert.match((await it.deliver(conversation)).join(), /Done\.\s+1 file changed/);
  await it.say("/agent diff", { sessionKey: DIRECT });
  assert.equal(it.gateway.files[0][1], "+x\n");
});

Deno.test("an earlier diff does not stand in for one that is too long or not known", async () => {
  await using it = open(finding({ files: FILES, diff: { text: "+x\n" } }, { files: FILES }));
  const { sessionId } = await it.bind();
  await run(it, sessionId);
  const runId = await run(it, sessionId);
  assert.throws(() => latestDiff(it.store, sessionId), /longer than 4 MiB/);
  it.store.append({ sessionId, runId }, { type: "changes", changes: { unknown: "no git." } });
  assert.throws(() => latestDiff(it.store, sessionId), /There is no diff: no git/);
});
