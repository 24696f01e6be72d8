import assert from "node:assert/strict";
import { UsageMeter } from "../../../src/thread/usage.ts";

const row = (at, total) => ({
  role: "assistant",
  timestamp: at,
  usage: { input: 1, output: 1, cacheRead: 0, cacheWrite: 0, cost: { total } },
  __openclaw: { id: `row ${at}` },
});

Deno.test("a row that is read again counts once, as it is now", () => {
  const meter = new UsageMeter();
  meter.add([row(2, 0.2)]);
  assert.equal(meter.spent, undefined);
  meter.take([row(1, 0.1), row(2, 0.2)], true);
  assert.deepEqual(meter.spent, { at: 2, costUsd: 0.3 });
  meter.add([row(2, 0.5), row(1, 0.1)]);
  assert.deepEqual(meter.spent, { at: 2, costUsd: 0.6 });
});

Deno.test("a saved sum goes on with the rows after it, unless a recount gives more", () => {
  const meter = new UsageMeter({ at: 2, costUsd: 1 });
  meter.take([row(2, 0.25), row(3, 0.5)], false);
  assert.deepEqual(meter.spent, { at: 3, costUsd: 1.5 });
  meter.take([row(1, 2), row(2, 0.25), row(3, 0.5)], true);
  assert.deepEqual(meter.spent, { at: 3, costUsd: 2.75 });
});

Deno.test("a running sum of many turns is exact to its last place", () => {
  const meter = new UsageMeter();
  meter.take([], true);
  for (let at = 1; at <= 10_000; at++) meter.add([row(at, 0.07), row(at, 0.00012345)]);
  assert.deepEqual(meter.spent, { at: 10_000, costUsd: 1.2345 });
});
