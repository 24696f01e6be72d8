import assert from "node:assert/strict";
import { rpcErrorOf } from "../../../../src/acp/front.ts";
import { intakeOf, normalizeRequest } from "../../../../src/acp/wire/intake.ts";
import { chunksOf, linesOf } from "../../../../src/acp/wire/lines.ts";
import { Failure } from "../../../../src/common/errors.ts";

const REPAIRS = [
  ["a date as version", "initialize", { protocolVersion: "2025-06-18" }, { protocolVersion: 1 }],
  ["nothing in a sound request", "session/list", { cwd: "/p" }, { cwd: "/p" }],
  ["missing params", "initialize", undefined, { protocolVersion: 1 }],
  ["empty params as a list", "session/list", [], {}],
  ["a missing list", "session/new", { cwd: "/p" }, { cwd: "/p", mcpServers: [] }],
  ["an empty list as an object", "session/load", { mcpServers: {} }, { mcpServers: [] }],
  ["variables as a map", "session/new", { mcpServers: [{ command: "c", env: { A: "1" } }] }, {
    mcpServers: [{ command: "c", args: [], env: [{ name: "A", value: "1" }] }],
  }],
  ["a server without its type", "session/resume", { mcpServers: [{ url: "u" }] }, {
    mcpServers: [{ type: "http", url: "u", headers: [] }],
  }],
];
for (const [rule, method, params, repaired] of REPAIRS) {
  Deno.test(`normalizeRequest() repairs ${rule}`, () => {
    assert.deepEqual(normalizeRequest({ id: 1, method, params }), { id: 1, method, params: repaired });
  });
}

Deno.test("normalizeRequest() leaves replies and batches alone", () => {
  for (const message of [{ id: 1, result: [] }, [{ method: "initialize" }]]) {
    assert.equal(normalizeRequest(message), message);
  }
});

const LIMIT = 1000;
const params = { prompt: [{ id: 99, text: 'é"id":98'.repeat(LIMIT) }], last: { id: 97 } };

async function passed(text, chunkBytes) {
  const bytes = new TextEncoder().encode(text);
  const chunks = [];
  for (let at = 0; at < bytes.length; at += chunkBytes) chunks.push(bytes.subarray(at, at + chunkBytes));
  return await Array.fromAsync(linesOf(ReadableStream.from(chunks), LIMIT), intakeOf);
}

const OVERSIZED = [
  ["an id before the params", { id: 5, method: "m", params }, 5],
  ["an id after the params", { params, id: "a/b#1", method: "m" }, "a/b#1"],
  ["no id", { method: "m", params }, null],
];
for (const [rule, frame, id] of OVERSIZED) {
  Deno.test(`an oversized line with ${rule} is refused, and its neighbours pass`, async () => {
    const line = `${JSON.stringify(frame)}\n`;
    for (const chunkBytes of [7, 300, 1e6]) {
      const [before, { answer }, after] = await passed(`"é"\n${line}"last"`, chunkBytes);
      assert.deepEqual([before, answer.id, answer.error.code, after], [{ pass: "é" }, id, -32602, { pass: "last" }]);
      assert.match(answer.error.message, new RegExp(`has ${new Blob([line]).size} bytes`));
    }
  });
}

Deno.test("an oversized reply becomes an error reply", async () => {
  const [{ pass }] = await passed(`${JSON.stringify({ id: 3, result: params })}\n0`, 300);
  assert.deepEqual([pass.id, pass.error.code], [3, -32602]);
});

const nested = (depth) => "[".repeat(depth) + "]".repeat(depth);
const NESTED = [
  ["passes a request at the limit of nesting", `{"id":1,"method":"m","params":${nested(99)}}`, "pass", 1, undefined],
  ["refuses a request past it", `{"id":1,"method":"m","params":${nested(100)}}`, "answer", 1, -32602],
  ["fails a reply far past it", `{"id":"a","result":${nested(1e5)}}`, "pass", "a", -32602],
  ["does not send a nested id back", `{"id":${nested(1e5)},"method":"m"}`, "answer", null, -32602],
];
for (const [rule, line, way, id, code] of NESTED) {
  Deno.test(`intakeOf() ${rule}`, () => {
    const { [way]: frame, ...other } = intakeOf(line);
    assert.deepEqual([frame.id, frame.error?.code, other], [id, code, {}]);
  });
}

const ERRORS = [
  [new Failure("credentials", "hunter22 is wrong.", "Fix it."), -32000, /^\*\*\* is wrong\. Fix it\.$/],
  [new Failure("not_found", "Gone."), -32002, /^Gone\.$/],
  [new Failure("unreachable", "Down."), 503, /^Down\.$/],
  [new TypeError("hunter22"), -32603, /unexpected error: \*\*\*/],
];
for (const [error, code, message] of ERRORS) {
  Deno.test(`rpcErrorOf() gives ${code} its words, without secrets`, () => {
    const told = rpcErrorOf(error, ["hunter22"]);
    assert.equal(told.code, code);
    assert.match(told.message, message);
  });
}

Deno.test("chunksOf() reads only when asked, and a later read leaves an earlier chunk as it was", async () => {
  const left = [1, 2];
  const read = (buffer) => Promise.resolve(left.length > 0 ? (buffer[0] = left.shift(), 1) : null);
  const chunks = chunksOf({ read });
  const { value: first } = await chunks.next();
  assert.deepEqual(left, [2]);
  assert.deepEqual([first, ...await Array.fromAsync(chunks)], [Uint8Array.of(1), Uint8Array.of(2)]);
});
