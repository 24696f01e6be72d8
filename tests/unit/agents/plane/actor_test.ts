import assert from "node:assert/strict";
import { Office, settle } from "../desk/office.ts";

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
