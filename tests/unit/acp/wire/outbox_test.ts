import assert from "node:assert/strict";
import * as fc from "fast-check";
import { Outbox } from "../../../../src/acp/wire/outbox.ts";
import { editorStream } from "../../../../src/acp/wire/stdio.ts";

const chunk = (text, messageId = "m", sessionId = "s") => ({
  jsonrpc: "2.0",
  method: "session/update",
  params: { sessionId, update: { sessionUpdate: "agent_message_chunk", messageId, content: { type: "text", text } } },
});

/** An editor that takes one write for each `read()`, or all of them after `readOn()`. */
function slowEditor(largestBacklog?: number) {
  let [text, reading, take] = ["", false, () => {}];
  const write = (bytes) => {
    text += new TextDecoder().decode(bytes);
    return reading ? Promise.resolve(bytes.length) : new Promise((taken) => take = () => taken(bytes.length));
  };
  const outbox = new Outbox({ write }, largestBacklog);
  return {
    outbox,
    read: () => take(),
    async readOn() {
      reading = true;
      take();
      await outbox.flush();
      return text.split("\n").filter(Boolean).map((line) => JSON.parse(line));
    },
  };
}

Deno.test("text that waits for the editor is joined, within one message only", async () => {
  const { outbox, readOn } = slowEditor();
  const reply = { jsonrpc: "2.0", id: 1, result: {} };
  const apart = [chunk("d", "other"), chunk("e", "other", "another session"), reply, chunk("f")];
  for (const frame of [chunk("a"), chunk("b"), chunk("c"), ...apart]) outbox.put(frame);
  assert.deepEqual(await readOn(), [chunk("a"), chunk("bc"), ...apart]);
});

Deno.test("however the editor reads, it gets each character once and in order", async () => {
  const frames = fc.tuple(fc.string({ unit: "grapheme" }), fc.constantFrom("m", "n"), fc.constantFrom("s", "t"));
  const spelled = (all) =>
    all.flatMap(({ params: { sessionId, update } }) =>
      [...update.content.text].map((c) => sessionId + update.messageId + c)
    );
  await fc.assert(
    fc.asyncProperty(fc.array(fc.option(frames), { size: "medium" }), async (steps) => {
      const { outbox, read, readOn } = slowEditor();
      for (const step of steps) await (step ? outbox.put(chunk(...step)) : read());
      assert.deepEqual(spelled(await readOn()), spelled(steps.filter(Boolean).map((step) => chunk(...step))));
    }),
    { seed: 1 },
  );
});

Deno.test("a stall is told once, past the backlog's limit, and ends when the editor has caught up", async () => {
  const { outbox, readOn } = slowEditor(1000);
  const stalls = [];
  outbox.onStall = (caughtUp) => stalls.push(caughtUp);
  const put = (count) => Array.from({ length: count }, (_, index) => outbox.put(chunk("text", `${index}`)));
  put(4);
  assert.equal(stalls.length, 0);
  put(20);
  assert.equal(stalls.length, 1);
  assert.equal(await Promise.race([stalls[0], "stalled"]), "stalled");
  assert.equal((await readOn()).length, 24);
  await stalls[0];
  put(20);
  assert.equal(stalls.length, 2);
});

Deno.test("a write that takes only part of a frame is continued", async () => {
  const taken = [];
  const outbox = new Outbox({ write: (bytes) => Promise.resolve(taken.push(bytes[0]) && 1) });
  outbox.put(chunk("é"));
  await outbox.flush();
  assert.deepEqual(JSON.parse(new TextDecoder().decode(new Uint8Array(taken))), chunk("é"));
});

Deno.test("a failed write is told, and holds nothing up", async () => {
  const outbox = new Outbox({ write: () => Promise.reject(new Deno.errors.BrokenPipe()) });
  outbox.put(chunk("a"));
  outbox.put(chunk("b"));
  assert.deepEqual(await Promise.all([outbox.broken, outbox.flush()]), [undefined, undefined]);
});

async function opened(text) {
  const { outbox, readOn } = slowEditor();
  await readOn();
  const stream = await editorStream(new Blob([text]).stream(), outbox, () => ({ protocolVersion: 1 }));
  return { ...stream, written: readOn };
}

Deno.test("a leading initialize is answered at once, and only once", async () => {
  const request = { jsonrpc: "2.0", id: 0, method: "initialize", params: { protocolVersion: 1 } };
  const { readable, writable, written } = await opened(`\uFEFF\r\n${JSON.stringify(request)}\r\nnull\n`);
  const answer = { jsonrpc: "2.0", id: 0, result: { protocolVersion: 1 } };
  assert.deepEqual(await written(), [answer]);
  const [passed, next] = await Array.fromAsync(readable);
  assert.deepEqual([{ ...passed, id: 0 }, next], [request, null]);
  await writable.getWriter().write({ ...answer, id: passed.id });
  assert.deepEqual(await written(), [answer]);
});

Deno.test("any other first message is left to the SDK", async () => {
  for (const first of [{ jsonrpc: "2.0", id: 0, method: "session/list" }, { id: 0, method: "initialize" }]) {
    const { readable, written } = await opened(`{\n${JSON.stringify(first)}`);
    assert.deepEqual((await Array.fromAsync(readable)).map(({ id }) => id), [0]);
    assert.deepEqual((await written()).map(({ id, error }) => [id, error.code]), [[null, -32700]]);
  }
});
