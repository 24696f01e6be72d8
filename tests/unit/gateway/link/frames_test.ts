import assert from "node:assert/strict";
import { GatewayRpcError } from "../../../../src/gateway/link/frames.ts";

for (const [retryable, kind] of [[true, "unreachable"], [false, "failed"]]) {
  Deno.test(`a gateway that is unavailable ${retryable ? "while it restarts" : "for good"} is ${kind}`, () => {
    const error = new GatewayRpcError("sessions.describe", { code: "UNAVAILABLE", message: "no", retryable }, []);
    assert.equal(error.kind, kind);
  });
}

Deno.test("a gateway that has stopped taking calls as it shuts down is unreachable", () => {
  const refusal = { code: "UNAVAILABLE", message: "Error: Gateway request entry is closed" };
  assert.equal(new GatewayRpcError("sessions.describe", refusal, []).kind, "unreachable");
});
