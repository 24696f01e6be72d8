import assert from "node:assert/strict";
import { Gateway } from "../../../../src/gateway/gateway.ts";
import { GatewayRpcError } from "../../../../src/gateway/link/frames.ts";
import { connectFailure } from "../../../../src/gateway/link/handshake.ts";
import { RecordedGateway } from "../../../../harness/recorded_gateway.ts";

/** A gateway that refuses the first connection only. */
function lockedOut(retryAfterMs?: number) {
  const standIn = new RecordedGateway("2026.9.6", assert.fail);
  const error = { code: "INVALID_REQUEST", message: "no", retryAfterMs, details: { code: "AUTH_RATE_LIMITED" } };
  const tries: number[] = [];
  const gateway = new Gateway(async (onEvent, signal) => {
    if (tries.push(Date.now()) === 1) throw connectFailure(new GatewayRpcError("connect", error, []), "ws://a.test");
    return await standIn.connect(onEvent, signal);
  }, () => {});
  return { gateway, tries, [Symbol.dispose]: () => gateway.close() };
}

Deno.test("work waits out a lockout, and connects once when it is over", async () => {
  using link = lockedOut(300);
  const hello = await link.gateway.withRetry(() => link.gateway.ready());
  assert.equal(hello.server.version, "2026.9.6");
  assert.equal(link.tries.length, 2);
  assert.ok(link.tries[1] - link.tries[0] >= 295);
});

for (
  const [retryAfterMs, remedy] of [[60_000, /after \d\d:\d\d:\d\d\./], [1e300, /after \d/], [undefined, /few minutes/]]
) {
  Deno.test(`requests during a lockout with retryAfterMs ${retryAfterMs} fail without dialing`, async () => {
    using link = lockedOut(retryAfterMs);
    for (let i = 0; i < 3; i++) await assert.rejects(link.gateway.call("health", {}), { kind: "unreachable", remedy });
    assert.equal(link.tries.length, 1);
  });
}
