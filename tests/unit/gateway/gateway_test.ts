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
