import assert from "node:assert/strict";
import { Office, settle } from "../attach/office.ts";

Deno.test("the time limit ends the agent with what it left running, and the next task resumes it", async () => {
  await using office = new Office();
  office.config.longestRunMs = 60_000;
  const id = await office.spawn({ task: "Wait" });
  office.now += 60_000;
  office.plane.sweep();
  await settle();
  const [{ state, lastRun }] = office.plane.status(id);
  assert.deepEqual([state, lastRun.state, office.machine.processes.size], ["idle", "failed", 0]);

  await office.command("prompt", id, "Go on");
  await office.finish(id);
  assert.deepEqual([office.plane.status(id)[0].lastRun.state, office.machine.processes.size], ["completed", 1]);
});

Deno.test("an agent that is still starting is not said to have no choices", async () => {
  await using office = new Office();
  const { sessionId } = office.plane.spawn("key", {});
  assert.throws(() => office.plane.settings(sessionId), /has not started yet/);
  await settle();
  assert.deepEqual(office.plane.settings(sessionId), {});
});

for (const leavesCommands of [true, false]) {
  Deno.test(`a cancel ${leavesCommands ? "ends an agent that leaves" : "spares one that ends"} its commands`, async () => {
    await using office = new Office();
    for (const [id, agent] of office.config.agents) office.config.agents.set(id, { ...agent, leavesCommands });
    const id = await office.spawn({ task: "Wait" });
    await office.command("cancel", id);
    const [{ state, lastRun }] = office.plane.status(id);
    assert.deepEqual([state, lastRun.state, office.machine.processes.size], ["idle", "cancelled", +!leavesCommands]);
  });
}

Deno.test("a secret in a task is stored only until the task begins", async () => {
  await using office = new Office();
  const id = await office.spawn({ task: "Use the-secret" });
  assert.equal(office.store.lastRun(id).prompt, "Use ***");
});
