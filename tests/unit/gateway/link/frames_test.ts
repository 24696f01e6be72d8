import assert from "node:assert/strict";
import { GatewayRpcError } from "../../../../src/gateway/link/frames.ts";

for (const [retryable, kind] of [[true, "unreachable"], [false, "failed"]]) {
  Deno.test(`a gateway that is unavailable ${retryable ? "while it restarts" : "for good"} is ${kind}`, () => {
    const error = new GatewayRpcError("sessions.describe", { code: "UNAVAILABLE", message: "no", retryable }, []);
    assert.equal(error.kind, kind);
  });
}

const UNMARKED = [
  "Error: Gateway request entry is closed",
  "WorkerTaskError: worker task capacity reached: code=overloaded",
];
for (const message of UNMARKED) {
  Deno.test(`a refusal that will pass is an outage, though it is not marked so: ${message}`, () => {
    assert.equal(new GatewayRpcError("chat.history", { code: "UNAVAILABLE", message }, []).kind, "unreachable");
  });
}
