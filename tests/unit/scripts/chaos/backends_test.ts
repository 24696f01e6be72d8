import assert from "node:assert/strict";
import FakeTimers from "@sinonjs/fake-timers";
import { LEASE_GRACE_MS, withShortLeases } from "../../../../scripts/chaos/backends.ts";
import { ATTACH } from "../../../../src/plugin/protocol.ts";

const RENEWALS = [
  ["in time has not lapsed", "first", LEASE_GRACE_MS - 1, 0],
  ["too late has lapsed", "first", LEASE_GRACE_MS, 1],
  ["for the first time has not lapsed", "second", LEASE_GRACE_MS, 0],
];

for (const [rule, leaseId, awayMs, expected] of RENEWALS) {
  Deno.test(`a short lease that is attached ${rule}`, () => {
    const clock = FakeTimers.install({ toFake: ["Date"] });
    using _restore = { [Symbol.dispose]: () => clock.uninstall() };
    let lapses = 0;
    const backend = withShortLeases((near) => near, () => lapses++);
    const attach = (leaseId) => {
      const wire = backend({ send() {}, close() {} });
      wire.send(JSON.stringify({ id: "1", method: ATTACH, params: { leaseId } }));
      wire.close();
    };
    attach("first");
    clock.tick(awayMs);
    attach(leaseId);
    assert.equal(lapses, expected);
  });
}
