import assert from "node:assert/strict";
import * as fc from "fast-check";
import { Projector } from "../../../src/acp/projector.ts";
import { UpdateReader } from "../../../src/client/update_reader.ts";
import { Assembler } from "../../../src/turn/assembler.ts";
import { isEnding } from "../../../src/turn/events.ts";
import { TURN_EVENT } from "../../../src/turn/meta.ts";

const text = fc.string({ unit: fc.constantFrom("a", "b", " ", "\n", "`", "😀"), maxLength: 6 });
const id = fc.constantFrom("t1", "t2", "t3");
const few = (item) => fc.array(item, { maxLength: 2 });
const some = (required, optional) => fc.record({ ...required, ...optional }, { requiredKeys: Object.keys(required) });
const event = (type, fields) => fc.record({ type: fc.constant(type), ...fields });
const files = {
  locations: few(some({ path: text }, { line: fc.nat() })),
  diffs: few(some({ path: text, newText: text }, { oldText: fc.option(text) })),
};
const call = some({ name: text, title: text, kind: fc.constantFrom("read", "execute", "think") }, {
  ...files,
  input: fc.record({ path: text }),
  command: some({ line: text }, { cwd: text }),
});
const outcome = some({ ok: fc.boolean(), output: text }, {
  ...files,
  images: few(fc.record({ data: text, mimeType: text })),
  exit: fc.record({ code: fc.option(fc.nat(255)), signal: fc.option(fc.constant("SIGKILL")) }),
});
const message = { channel: fc.constantFrom("answer", "thought"), step: fc.nat(3), text };
const turn = fc.array(
  fc.oneof(
    event("text_delta", { ...message, offset: fc.nat(2) }),
    event("block_final", message),
    event("tool_started", { id, call }),
    event("tool_updated", { id, call }),
    event("tool_progress", { id, offset: fc.nat(2), text }),
    event("tool_finished", { id, outcome }),
    event("plan", { id, entries: few(fc.record({ text, status: fc.constantFrom("pending", "completed") })) }),
  ),
  { maxLength: 40, size: "max" },
);

const overWire = (value) => JSON.parse(JSON.stringify(value));

function assemble(events) {
  const assembler = new Assembler();
  return overWire(events.flatMap((each) => assembler.push(each)));
}

function project(events, terminals, attaches) {
  const projector = new Projector("turn", terminals, attaches);
  return overWire(events.flatMap((each) => projector.project(each)));
}

function read(updates) {
  const reader = new UpdateReader();
  return overWire(updates.flatMap((update) => reader.read(update)));
}

Deno.test("a turn's events come back from ACP as they went in, and other clients get the same drawing", async () => {
  await fc.assert(
    fc.asyncProperty(turn, fc.boolean(), (input, terminals) => {
      const events = assemble([...input, { type: "turn_cancelled" }]).filter((each) => !isEnding(each));
      const updates = project(events, terminals, true);
      assert.deepEqual(read(updates), events);
      const plain = updates.map(({ _meta: { [TURN_EVENT]: _, ..._meta }, ...update }) =>
        Object.keys(_meta).length > 0 ? { ...update, _meta } : update
      );
      assert.deepEqual(project(events, terminals, false), plain);
      return Promise.resolve();
    }),
    { seed: 12, numRuns: 500 },
  );
});

Deno.test("an attached event that is malformed, or would end the turn, gives way to its update", () => {
  for (const attached of [{ type: "text_delta", text: 1 }, { type: "turn_completed", reason: "end_turn" }]) {
    const content = { type: "text", text: "a" };
    assert.deepEqual(read([{ sessionUpdate: "agent_message_chunk", content, _meta: { [TURN_EVENT]: attached } }]), [
      { type: "text_delta", channel: "answer", step: 0, offset: 0, text: "a" },
    ]);
  }
});

Deno.test("a call that an agent fills in later is read, and drawn, as one update", () => {
  const change = (fields) => ({ sessionUpdate: "tool_call_update", toolCallId: "t", ...fields });
  const filled = { title: "ls -l", kind: "execute", rawInput: { command: "ls -l" }, locations: [{ path: "/p" }] };
  const events = read([
    { sessionUpdate: "tool_call", toolCallId: "t", title: "bash" },
    change({ status: "in_progress" }),
    change(filled),
    change({ ...filled, status: "completed" }),
  ]);
  assert.deepEqual(events.map(({ type }) => type), ["tool_started", "tool_updated", "tool_finished"]);
  assert.deepEqual(project(events, false, false)[1], change({ name: "bash", ...filled }));
});
