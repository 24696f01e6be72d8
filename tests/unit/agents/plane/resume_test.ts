import assert from "node:assert/strict";
import { Office, TOPIC } from "../attach/office.ts";

Deno.test("a session is resumed by the agent's own id, with its agent and folder", async () => {
  await using office = new Office();
  const cwd = office.bench.folder("project/shop");
  const first = await office.spawn({ agentId: "b", cwd, resumeSessionId: "begun-in-its-cli" });
  await assert.rejects(office.spawn({ resumeSessionId: "begun-in-its-cli" }), /still open/);
  assert.deepEqual(await office.command("close", first), { sessionId: first, agentSessionId: "begun-in-its-cli" });
  const [report] = office.plane.status(await office.spawn({ resumeSessionId: "begun-in-its-cli" }));
  assert.deepEqual([report.agentId, report.cwd, report.agentSessionId], ["b", cwd, "begun-in-its-cli"]);
});

Deno.test("an id that neither the server nor the agent knows never starts a session in silence", async () => {
  await using office = new Office();
  await assert.rejects(office.spawn({ resumeSessionId: "typo" }), { kind: "not_found", message: /name that agent/ });
  office.runtime.unknown.add("typo");
  const [{ lastRun }] = office.plane.status(await office.spawn({ agentId: "a", resumeSessionId: "typo", task: "Go" }));
  assert.equal(lastRun.state, "failed");
  assert.match(lastRun.error, /a could not take up its session "typo"/);
  assert.deepEqual(office.machine.prompts, []);
  office.runtime.unknown.clear();
  await office.spawn({ agentId: "b", resumeSessionId: "typo", task: "With the right agent" });
  assert.deepEqual(office.machine.prompts, ["With the right agent"]);
});

Deno.test("a resumed session keeps its label, unless another has it or needs it", async () => {
  await using office = new Office();
  const labelAfter = async (resumeSessionId: string, request = {}) => {
    await office.command("close", resumeSessionId);
    const id = await office.spawn({ resumeSessionId, ...request });
    const { label } = office.plane.find(id);
    await office.command("close", id);
    return label;
  };
  const first = await office.spawn({ label: "review" });
  assert.equal(await labelAfter(first), "review");
  assert.equal(await labelAfter(first, { label: "other" }), "other");
  office.config.bindings = [{ label: "review" }];
  assert.equal(await labelAfter(first, { binding: { conversation: TOPIC, kind: "manual" } }), null);
  await office.spawn({ label: "review" });
  assert.equal(await labelAfter(first), null);
});
