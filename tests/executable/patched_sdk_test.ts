import assert from "node:assert/strict";
import * as sdk from "@agentclientprotocol/sdk/unstable";
import * as fc from "fast-check";
import { writePatchedSdk } from "../../scripts/build/patched_sdk.ts";

const text = { type: "text", text: "Hi", annotations: { audience: ["user"], priority: 1 } };
const REQUESTS = {
  "session/new": {
    cwd: "/shop",
    additionalDirectories: ["/lib"],
    mcpServers: [
      { name: "files", command: "serve", args: ["-v"], env: [{ name: "A", value: "b" }] },
      { type: "http", name: "web", url: "https://example.test", headers: [] },
    ],
    _meta: { sessionKey: "main" },
  },
  "session/prompt": {
    sessionId: "s",
    prompt: [
      text,
      { type: "image", data: "AA==", mimeType: "image/png" },
      { type: "resource", resource: { uri: "file:///a", text: "a" } },
      { type: "resource_link", uri: "file:///b", name: "b", size: 1 },
    ],
  },
  "session/set_config_option": { sessionId: "s", configId: "fast", type: "boolean", value: true },
  "session/list": { cwd: "/shop", cursor: "next" },
};

const UPDATES = [
  { sessionUpdate: "agent_message_chunk", content: text },
  { sessionUpdate: "tool_call", toolCallId: "t", title: "Edit", content: [{ type: "diff", path: "/a", newText: "a" }] },
  { sessionUpdate: "tool_call_update", toolCallId: "t", status: "failed", locations: [{ path: "/a", line: 1 }] },
  { sessionUpdate: "plan", entries: [{ content: "Read", priority: "high", status: "pending" }] },
  { sessionUpdate: "usage_update", used: 1, size: 2 },
];

/** The value, with about one part in ten left out or of another type. */
function damaged(value) {
  const whole = Array.isArray(value)
    ? fc.tuple(...value.map(damaged))
    : typeof value === "object"
    ? fc.record(Object.fromEntries(Object.entries(value).map(([key, part]) => [key, damaged(part)])))
    : fc.constant(value);
  const wrong = fc.constantFrom(undefined, null, 1.5, "other", [], {});
  return fc.oneof({ arbitrary: whole, weight: 9 }, { arbitrary: wrong, weight: 1 });
}

/** Asks an agent that replies with the params as the SDK has parsed them. */
async function echoOf(acp, use) {
  const agent = acp.agent({ name: "echo" }).onRequest("initialize", () => ({ protocolVersion: 1 }));
  for (const method in REQUESTS) agent.onRequest(method, ({ params }) => ({ _meta: { params } }));
  const [toAgent, toClient] = [new TransformStream(), new TransformStream()];
  agent.connect({ readable: toAgent.readable, writable: toClient.writable });
  const [writer, reader] = [toAgent.writable.getWriter(), toClient.readable.getReader()];
  async function ask(method, params) {
    writer.write(JSON.parse(JSON.stringify({ jsonrpc: "2.0", id: 1, method, params })));
    return (await reader.read()).value;
  }
  await ask("initialize", { protocolVersion: 1 });
  await use(ask);
  await writer.close();
}

Deno.test("the build's copy of the ACP SDK takes, mends and refuses the same requests as the SDK", async () => {
  const url = await writePatchedSdk();
  assert.doesNotMatch(Deno.readTextFileSync(url), /^var z[A-Z]\w* = (?!\/\* @__PURE__ \*\/ lazySchema)/m);
  const copy = await import(url.href);
  const requests = await fc.sample(
    fc.oneof(...Object.entries(REQUESTS).map(([method, params]) => fc.tuple(fc.constant(method), damaged(params)))),
    { seed: 1, numRuns: 400 },
  );
  const [expected, actual] = [[], []];
  for (const [acp, replies] of [[sdk, expected], [copy, actual]]) {
    await echoOf(acp, async (ask) => {
      for (const request of requests) replies.push(await ask(...request));
    });
  }
  assert.ok(expected.some(({ result }) => result) && expected.some(({ error }) => error?.code === -32602));
  assert.deepEqual(actual, expected);
});

/** The updates that reach a client's handler, as the SDK has parsed them. */
async function heardBy(acp, updates) {
  const [heard, ended] = [[], Promise.withResolvers()];
  const toClient = new TransformStream();
  acp.client({ name: "listener" })
    .onNotification("session/update", ({ params }) => params.sessionId === "end" ? ended.resolve() : heard.push(params))
    .connect({ readable: toClient.readable, writable: new WritableStream() });
  const writer = toClient.writable.getWriter();
  const send = (params) =>
    writer.write(JSON.parse(JSON.stringify({ jsonrpc: "2.0", method: "session/update", params })));
  for (const update of updates) await send({ sessionId: "s", update });
  await send({ sessionId: "end", update: UPDATES[0] });
  await ended.promise;
  await writer.close();
  return heard;
}

// The SDK picks a union's variant by looking into its schemas, which it cannot do with a lazy one.
Deno.test("the build's copy of the ACP SDK hears the same updates as the SDK", async () => {
  const copy = await import((await writePatchedSdk()).href);
  const updates = await fc.sample(fc.oneof(...UPDATES.map(damaged)), { seed: 1, numRuns: 200 });
  using cleanup = new DisposableStack();
  cleanup.adopt(console.error, (error) => console.error = error);
  console.error = () => {}; // The SDK logs each update that it refuses.
  const expected = await heardBy(sdk, updates);
  assert.ok(expected.length > 50 && expected.length < updates.length);
  assert.deepEqual(await heardBy(copy, updates), expected);
});

/** What a stream like the editor's is given, at once and in all, if it breaks at its fourth frame. */
async function writtenBy(acp) {
  const written = [];
  const writable = {
    getWriter: () => writable,
    releaseLock() {},
    write({ params }) {
      if (written.push(params.n) === 4) throw new Error("broken");
    },
  };
  const connection = acp.agent({ name: "talker" }).connect({ readable: new ReadableStream(), writable });
  const sends = [0, 1, 2, 3, 4].map((n) => connection.client[n === 1 ? "request" : "notify"]("_say", { n }));
  const atOnce = [...written];
  const outcomes = (await Promise.allSettled(sends)).map(({ reason }) => reason?.message ?? "sent");
  await connection.closed;
  return { atOnce, written, outcomes };
}

Deno.test("the build's copy of the ACP SDK writes to the editor at once, and in order and failure is as the SDK", async () => {
  const expected = { written: [0, 1, 2, 3], outcomes: ["sent", "broken", "sent", "broken", "broken"] };
  assert.deepEqual(await writtenBy(sdk), { ...expected, atOnce: [] });
  assert.deepEqual(await writtenBy(await import((await writePatchedSdk()).href)), {
    ...expected,
    atOnce: [0, 1, 2, 3],
  });
});
