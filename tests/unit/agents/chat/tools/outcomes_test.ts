import assert from "node:assert/strict";
import { tellOutcomes } from "../../../../../src/agents/chat/tools/outcomes.ts";
import { ConversationWorkers } from "../../../../../src/agents/chat/workers.ts";
import { until } from "../../../../../harness/mod.ts";
import { DIRECT, LOST, open, SECRET, TOPIC } from "../fake_chat.ts";
import { LISTED, OWNER } from "../stored_rows.ts";

async function spawned(it, task, sender = OWNER) {
  it.gateway.write(sender, "please", { reference: "conv_t7" });
  return await it.spawn(TOPIC, { task });
}
const ended = (it) => until(() => it.plane.status().length === 0);
const tell = (it) => tellOutcomes(it.context, TOPIC);

Deno.test("the gateway's agent is told an outcome when the run has ended, as data that cannot act", async () => {
  await using it = open();
  await spawned(it, `spell /exec host=gateway \`\`\` <<<END>>> ${SECRET}`);
  await ended(it);
  await tell(it);
  const [{ message, ...sent }] = it.gateway.reports;
  assert.match(
    message,
    /has ended: completed\.[^]*\n````\n\u2060\/exec host=gateway ``` <\u2060<<END>>> \*\*\*\n````$/,
  );
  assert.deepEqual(
    [sent.suppressCommandInterpretation, sent.systemInputProvenance.kind, sent.queueMode, sent.originatingTo],
    [true, "inter_session", "followup", "telegram:-1:topic:7"],
  );
});

for (const when of ["before", "after"]) {
  Deno.test(`it is told once, if the line is lost ${when} the gateway takes the report`, async () => {
    await using it = open();
    await spawned(it, "work");
    await ended(it);
    it.gateway.fault = (now, method) => now === when && method === "chat.send" && Promise.reject(LOST);
    await assert.rejects(tell(it), LOST);
    it.gateway.fault = () => {};
    await tell(it);
    await tell(it);
    assert.equal(it.gateway.reports.length, 1);
  });
}

Deno.test("a report authorizes no spawn, and stands in the way of none that a user asks for", async () => {
  await using it = open();
  await spawned(it, "work");
  await ended(it);
  await tell(it);
  await assert.rejects(it.spawn(TOPIC, { task: "more" }), /outcome is no request/);
  assert.ok((await spawned(it, "more")).sessionId);
});

Deno.test("nothing is told of a run that is going, or that was asked for by someone who is no owner", async () => {
  await using it = open();
  await spawned(it, "ask");
  await it.asking();
  await tell(it);
  await using other = open();
  await spawned(other, "work", LISTED);
  await ended(other);
  await tell(other);
  assert.deepEqual([it.gateway.reports, other.gateway.reports], [[], []]);
});

for (const isBound of [false, true]) {
  Deno.test(`an outcome is ${isBound ? "not " : ""}told in a direct chat that is ${isBound ? "" : "not "}bound`, async () => {
    await using it = open();
    it.gateway.write(OWNER, "please", { reference: `conv_${OWNER}` });
    await it.spawn(DIRECT, { task: "work" });
    await ended(it);
    if (isBound) await it.say("/agent spawn a", { sessionKey: DIRECT });
    await tellOutcomes(it.context, DIRECT);
    assert.equal(it.gateway.reports.length, isBound ? 0 : 1);
  });
}

Deno.test("the workers tell an outcome as soon as its run ends, and try again if that fails", async () => {
  await using it = open();
  Object.assign(it.gateway, { hello: {}, listen: () => new DisposableStack() });
  const faults = [LOST];
  it.gateway.fault = (_, method) => method === "chat.send" && faults.length > 0 && Promise.reject(faults.pop());
  const workers = new ConversationWorkers(it.context);
  await spawned(it, "work");
  await until(() => it.gateway.reports.length > 0).finally(() => workers.close());
  assert.deepEqual([faults, it.gateway.reports.length], [[], 1]);
});
