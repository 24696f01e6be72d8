/** The harness must catch what the other tests rely on it to catch. */
import assert from "node:assert/strict";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { AgentFrameValidator, Editor, InvalidFrameError, Line, until } from "../../../harness/mod.ts";
import { scriptCommand } from "../../support/system.ts";

const update = (update: unknown) => ({ method: "session/update", params: { sessionId: "s", update } });

const INVALID_FRAMES = {
  "a result that does not fit its request": { id: 1, result: { stopReason: "bored" } },
  "an answer to no request": { id: 2, result: {} },
  "an error without a code": { id: 1, error: { message: "no" } },
  "an unknown tool kind": update({ sessionUpdate: "tool_call", toolCallId: "t", title: "t", kind: "juggle" }),
  "a request with missing params": { id: 1, method: "session/request_permission", params: { sessionId: "s" } },
  "a method that ACP lacks": { method: "session/updated", params: {} },
};
for (const [what, frame] of Object.entries(INVALID_FRAMES)) {
  Deno.test(`AgentFrameValidator refuses ${what}`, () => {
    const validator = new AgentFrameValidator();
    validator.noteClientFrame({ id: 1, method: "session/prompt" });
    assert.throws(() => validator.checkAgentFrame({ jsonrpc: "2.0", ...frame }), InvalidFrameError);
  });
}

Deno.test("Editor fails on a stdout line that is not JSON", async () => {
  const editor = new Editor(scriptCommand('console.log("hello"); for await (const _ of Deno.stdin.readable);'));
  await assert.rejects(editor.initialize(), InvalidFrameError);
  await assert.rejects(editor.close(), InvalidFrameError);
});

Deno.test("Editor fails a request with the stderr of an agent that exits", async () => {
  await using editor = new Editor(scriptCommand('console.error("broken"); Deno.exit(3);'));
  await assert.rejects(editor.initialize(), /exited \(3\).*broken/s);
});

Deno.test("Line holds data while stalled, and drops connections while cut", async () => {
  await using server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, (request) => {
    const { socket, response } = Deno.upgradeWebSocket(request);
    socket.onmessage = ({ data }) => socket.send(data);
    return response;
  });
  await using line = await Line.open(`ws://127.0.0.1:${server.addr.port}`);

  line.stall();
  const socket = new WebSocket(line.url);
  await until(() => line.attempts === 1);
  assert.equal(socket.readyState, WebSocket.CONNECTING);
  line.restore();
  await once(socket, "open");

  line.cut();
  await until(() => socket.readyState === WebSocket.CLOSED);
  const refused = new WebSocket(line.url);
  await until(() => refused.readyState === WebSocket.CLOSED);

  line.restore();
  const restored = new WebSocket(line.url);
  await once(restored, "open");
  restored.send("again");
  assert.equal((await once(restored, "message"))[0].data, "again");
  restored.close();
});

Deno.test("a far Line hands on every byte in order, and its end after them", async () => {
  const sent = crypto.getRandomValues(new Uint8Array(20_000));
  await using server = createServer((socket) => socket.end(sent));
  await once(server.listen(0, "127.0.0.1"), "listening");
  await using line = await Line.open(`ws://127.0.0.1:${server.address().port}`, {
    roundTripMs: 20,
    bytesPerSecond: 200_000,
  });
  const received = await connect(Number(new URL(line.url).port), "127.0.0.1").toArray();
  assert.deepEqual(received.flatMap((chunk) => [...chunk]), [...sent]);
});
