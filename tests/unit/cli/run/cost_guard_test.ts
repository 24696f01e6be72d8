import assert from "node:assert/strict";
import { CostGuard } from "../../../../src/cli/run/cost_guard.ts";

const NOW = 1_000;
const call = (total, fields = {}) => ({
  role: "assistant",
  content: [],
  model: "m",
  usage: { cost: { total } },
  ...fields,
});

/** `sessions` has each key's rows, and "a/b" is a subagent of "a". Gives why a run with a limit of $1 is stopped. */
async function stopOf(sessions, { events = [], fault = undefined } = {}) {
  const replies = {
    "chat.history": ({ sessionKey, limit }) => ({
      messages: sessions[sessionKey].map((row, n) => ({ timestamp: NOW + 1 + n, ...row })).slice(-limit),
    }),
    "sessions.list": ({ spawnedBy }) => ({
      sessions: Object.keys(sessions).filter((key) => key.slice(0, -2) === spawnedBy).map((key) => ({ key })),
    }),
  };
  const gateway = {
    now: NOW,
    withRetry: (work) => work(),
    call: (method, params, schema) => fault?.() ?? Promise.resolve(schema.parse(replies[method](params))),
  };
  const stop = new AbortController();
  const guard = new CostGuard(gateway, 1, (reason) => stop.abort(reason));
  guard.key = "a";
  using _watch = guard.watch();
  for (const type of events) guard.take({ type });
  for (let checks = 0; checks < 2; checks++) await guard.settle(fault ? 1 : 60_000);
  return stop.signal.reason?.message ?? "none";
}

const CASES = [
  ["lets a run reach its limit, and counts each call once", { a: [call(0.5), call(0.5)] }, /^none$/],
  ["leaves out earlier calls", { a: [call(5, { timestamp: NOW - 1 }), call(0.5)] }, /^none$/],
  ["counts more calls than a page has", { a: Array(50).fill(call(0.025)) }, /cost \$1\.25,/],
  ["counts subagents, and theirs", { a: [call(0.4)], "a/b": [call(0.4)], "a/b/c": [call(0.4)] }, /cost \$1\.2,/],
  ["stops at a call without a price", { a: [call(0.1), call(0)] }, /no cost for m/],
  ["stops at a call without usage", { a: [call(0, { usage: undefined })] }, /no cost for m/],
  ["passes over a command and a failed call", {
    a: [call(0, { provider: "openclaw" }), call(0, { stopReason: "error" })],
  }, /^none$/],
  ["stops a run that stores no calls", { a: [] }, /no cost during a run/, { events: ["tool_finished"] }],
  ["stops if the gateway refuses", { a: [] }, /cannot be read\. No\./, {
    fault: () => Promise.reject(new Error("No.")),
  }],
  ["stops if the gateway is silent", { a: [] }, /gone away/, { fault: () => new Promise(() => {}) }],
];
for (const [rule, sessions, expected, options] of CASES) {
  Deno.test(`the cost guard ${rule}`, async () => assert.match(await stopOf(sessions, options), expected));
}
