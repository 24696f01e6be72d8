import * as acp from "@agentclientprotocol/sdk/unstable";
import assert from "node:assert/strict";
import { AgentClient } from "../../../src/client/agent_client.ts";
import { openThread } from "../../../src/client/threads.ts";

Deno.test("a notice that comes while a thread opens is told once, as its first turn begins", async () => {
  const agentCapabilities = { sessionCapabilities: { resume: {} } };
  const update = { sessionUpdate: "notice", severity: "warning", title: "The model knows nothing." };
  const client = new AgentClient(
    acp.agent({ name: "stub" })
      .onRequest("initialize", () => ({ protocolVersion: acp.PROTOCOL_VERSION, agentCapabilities }))
      .onRequest("session/resume", async ({ params: { sessionId }, client }) => {
        await client.notify("session/update", { sessionId, update });
        return {};
      })
      .onRequest("session/prompt", () => ({ stopReason: "end_turn" })),
  );
  await client.initialize();
  const { sessionId } = await openThread(client, { cwd: "/project", sessionId: "old" });
  const heard = [];
  const handlers = { onEvent: ({ type, text }) => heard.push(text ?? type) };
  for (const text of ["one", "two"]) {
    await client.prompt(sessionId, [{ type: "text", text }], handlers, new AbortController().signal);
  }
  client.close();
  assert.deepEqual(heard, ["The model knows nothing.", "turn_completed", "turn_completed"]);
});
