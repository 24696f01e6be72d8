import assert from "node:assert/strict";
import { mock } from "node:test";
import { setImmediate as settle } from "node:timers/promises";
import { Gateway } from "../../../src/gateway/gateway.ts";
import { Connection } from "../../../src/gateway/link/connection.ts";

const hello = { server: {}, auth: { scopes: [] }, policy: { tickIntervalMs: 30_000 } };

/** On a clock of the test's own, the second at which the line is given up, if that comes within two minutes. */
async function secondsUntilLost({ answers, use }) {
  const dial = ({ onText }) => ({
    send: (text) => answers && onText(JSON.stringify({ type: "res", id: JSON.parse(text).id, ok: true })),
    close() {},
  });
  const connect = () => Promise.resolve({ hello, connection: new Connection({ address: "", secrets: [], dial }) });
  const gateway = new Gateway(connect, () => {});
  mock.timers.enable({ apis: ["setTimeout", "Date"] });
  try {
    await gateway.ready();
    use(gateway);
    for (let second = 1; second <= 120; second++) {
      mock.timers.tick(1_000);
      await settle();
      if (!gateway.hello) return second;
    }
  } finally {
    gateway.close();
    mock.timers.reset();
  }
}

const upload = (gateway) => gateway.call("chat.send", "x".repeat(1_000_000)).catch(() => {});

const CASES = [
  ["gives up a silent line during a turn", { use: (gateway) => gateway.hold() }, 13],
  ["keeps a quiet line that answers its probes", { answers: true, use: (gateway) => gateway.hold() }, undefined],
  ["gives up an idle line that misses its ticks", { use: () => {} }, 75],
  ["leaves time for a large frame to go up", { use: upload }, 34],
];

for (const [rule, line, second] of CASES) {
  Deno.test(`Gateway ${rule}`, async () => assert.equal(await secondsUntilLost(line), second));
}

/**
 * Makes `calls` on a line that brings their replies one after another, `perSecond` characters a second, until it `diesAt`
 * a second. Gives the second at which all were answered, or the one at which one failed.
 */
async function onSlowLine({ calls, perSecond, tellsOfBytes = false, diesAt = Infinity }) {
  const queue = [];
  let listener;
  const send = (text) => {
    const { id, params } = JSON.parse(text);
    const reply = JSON.stringify({ type: "res", id, ok: true, payload: "x".repeat(params.size ?? 0) });
    queue.push({ reply, left: params.size ?? 0 });
  };
  const dial = (given) => (listener = given, { send, close() {} });
  const connect = () => Promise.resolve({ hello, connection: new Connection({ address: "", secrets: [], dial }) });
  const gateway = new Gateway(connect, () => {});
  mock.timers.enable({ apis: ["setTimeout", "Date"] });
  try {
    await gateway.ready();
    let outcome;
    Promise.all(calls.map((call) => gateway.call(...call))).then(() => outcome = "answered", () => outcome = "failed");
    for (let second = 1; second <= 600; second++) {
      mock.timers.tick(1_000);
      if (second < diesAt && queue[0]) {
        if (tellsOfBytes) listener.onBytes(perSecond);
        if ((queue[0].left -= perSecond) <= 0) listener.onText(queue.shift().reply);
      }
      await settle();
      if (outcome) return `${outcome} at ${second}`;
    }
  } finally {
    gateway.close();
    mock.timers.reset();
  }
}

const history = ["sessions.get", { limit: 1000, size: 8_000_000 }];
const olderPage = ["chat.history", { limit: 1000, maxChars: 500_000, size: 6_000_000 }];
const list = ["sessions.list", { limit: 500, size: 1_000_000 }];
const activity = ["chat.history", { limit: 16, maxChars: 1 }];
const unforeseen = ["models.list", { size: 1_000_000 }];

const SLOW_CASES = [
  ["waits for a whole history", { calls: [history] }, "answered at 160"],
  ["waits for two, one behind the other", { calls: [history, history] }, "answered at 320"],
  ["waits for a page of older rows", { calls: [olderPage] }, "answered at 120"],
  ["waits for a long list", { calls: [list] }, "answered at 20"],
  ["waits for a small reply behind a large one", { calls: [history, activity] }, "answered at 161"],
  ["notices a death during a small read at once", { calls: [activity], diesAt: 0 }, "failed at 13"],
  ["notices a death during a history, once that was due", { calls: [history], diesAt: 5 }, "failed at 180"],
  [
    "takes bytes for life, however slow and whatever they are of",
    { calls: [unforeseen], perSecond: 5_000, tellsOfBytes: true },
    "answered at 200",
  ],
  [
    "notices when the bytes stop",
    { calls: [unforeseen], perSecond: 5_000, tellsOfBytes: true, diesAt: 31 },
    "failed at 43",
  ],
];

for (const [rule, line, outcome] of SLOW_CASES) {
  Deno.test(`Gateway on a slow line ${rule}`, async () => {
    assert.equal(await onSlowLine({ perSecond: 50_000, ...line }), outcome);
  });
}
