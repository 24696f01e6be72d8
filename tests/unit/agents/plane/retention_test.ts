import assert from "node:assert/strict";
import { Checkpoints } from "../../../../src/agents/chat/checkpoints.ts";
import { Retention } from "../../../../src/agents/plane/retention.ts";
import { answerRequest } from "../../../../src/agents/verbs.ts";
import { Office, TOPIC } from "../attach/office.ts";

const DAY = 86_400_000;

async function closed(office, request = {}): Promise<string> {
  const id = await office.spawn({ task: "Go", mode: "run", ...request });
  await office.finish(id, "Done.");
  return id;
}

Deno.test("a closed session goes with its runs and events when its time is up, and an open one stays whole", async () => {
  await using office = new Office();
  const { store } = office;
  const retention = new Retention(store, 30 * DAY);
  const open = await closed(office, { mode: "persistent" });
  const old = await closed(office);
  const [kept, gone] = [store.lastRun(open).id, store.lastRun(old).id];
  const events = store.eventsOfRun(kept).toArray();
  office.now += 29 * DAY;
  const recent = await closed(office);
  assert.deepEqual(retention.prune(), []);
  office.now += DAY;
  assert.deepEqual(retention.prune(), [old]);
  assert.deepEqual([store.session(old), store.run(gone), store.eventsOfRun(gone).toArray()], [
    undefined,
    undefined,
    [],
  ]);
  assert.deepEqual([store.eventsOfRun(kept).toArray(), store.session(recent).state], [events, "closed"]);
  assert.throws(() => store.db.run("DELETE FROM acp_events WHERE session_id = ?", open), /append only/);
});

Deno.test("sessions that were closed before the rule was stated get its full time", async () => {
  await using office = new Office();
  const old = await closed(office);
  office.now = Date.UTC(2027, 0, 1);
  const stated = new Retention(office.store, 30 * DAY);
  assert.match(stated.describe(), /after 30 days .* Of the 1 now closed, the first goes on 2027-01-31\./);
  assert.deepEqual(stated.prune(), []);
  office.now += 31 * DAY;
  assert.deepEqual(new Retention(office.store, Infinity).prune(), []);
  assert.deepEqual(new Retention(office.store, 30 * DAY).prune(), [old], "a restart does not set the clock back");
});

Deno.test("pruning waits for delivery, and a checkpoint skips no event that comes after it", async () => {
  await using office = new Office();
  const { store } = office;
  const [retention, checkpoints] = [new Retention(store, DAY), new Checkpoints(store)];
  checkpoints.begin(TOPIC, "conv_1", undefined);
  const id = await closed(office, { replyTo: TOPIC });
  office.now += 2 * DAY;
  assert.deepEqual(retention.prune(), []);
  assert.throws(() => store.db.run("DELETE FROM acp_events WHERE session_id = ?", id), /append only/);
  const eventSeq = store.eventsFor(TOPIC, 0).at(-1).seq;
  checkpoints.change(TOPIC, { eventSeq });
  assert.deepEqual(retention.prune(), [id]);
  store.append({ conversation: TOPIC }, { type: "note", text: "Later" });
  assert.deepEqual(store.eventsFor(TOPIC, eventSeq).map(({ event }) => event.text), ["Later"]);
});

Deno.test("a closed session stays while an open one continues it", async () => {
  await using office = new Office();
  const retention = new Retention(office.store, DAY);
  const first = await closed(office);
  const second = await office.spawn({ resumeSessionId: first });
  office.now += 2 * DAY;
  assert.deepEqual(retention.prune(), []);
  await office.command("close", second);
  assert.deepEqual(retention.prune(), [first]);
});

Deno.test("a reply of no session goes once it is old and delivered, and a checkpoint skips nothing after it", async () => {
  await using office = new Office();
  const { store } = office;
  const [retention, checkpoints] = [new Retention(store, DAY), new Checkpoints(store)];
  const reply = (text) => store.append({ conversation: TOPIC }, { type: "note", text });
  checkpoints.begin(TOPIC, "conv_1", undefined);
  reply("Old");
  office.now += 2 * DAY;
  retention.prune();
  assert.deepEqual(office.notes, ["Old"]);
  reply("New");
  const eventSeq = store.eventsFor(TOPIC, 0).at(-1).seq;
  checkpoints.change(TOPIC, { eventSeq });
  retention.prune();
  assert.deepEqual(office.notes, ["New"]);
  office.now += 2 * DAY;
  retention.prune();
  reply("Later");
  assert.deepEqual([office.notes, store.eventsFor(TOPIC, eventSeq).length], [["Later"], 1]);
});

Deno.test("a key lasts a week at least and as long as its session, and then goes", async () => {
  await using office = new Office();
  const { store, plane } = office;
  const retention = new Retention(store, DAY);
  const spawn = (label) => answerRequest({ plane }, { verb: "spawn", args: { mode: "persistent", label }, key: "k" });
  const pruneAfter = (days) => (office.now += days * DAY, retention.prune());
  const { sessionId } = await spawn("one");
  store.once("message", () => {});
  pruneAfter(6);
  assert.ok(store.earlier("message"));
  pruneAfter(2);
  assert.equal(store.earlier("message"), undefined);
  assert.equal((await spawn("one")).sessionId, sessionId);
  await assert.rejects(spawn("two"), /used for a different command/);
  await office.command("close", sessionId);
  assert.deepEqual(pruneAfter(8), [sessionId]);
  assert.deepEqual(store.db.all("SELECT key FROM acp_idempotency").map(({ key }) => key), [`retention of ${DAY} ms`]);
});
