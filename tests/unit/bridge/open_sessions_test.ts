import assert from "node:assert/strict";
import { SessionRateLimit } from "../../../src/bridge/open_sessions.ts";

Deno.test("the 121st session in 10 s is refused, and a refusal does not count", () => {
  const limit = new SessionRateLimit();
  for (let index = 0; index < 120; index++) limit.admit(index);
  assert.throws(() => limit.admit(2500), /Over 120 sessions.*Retry in 8 s/);
  limit.admit(10_000);
  assert.throws(() => limit.admit(10_000), /Retry in 1 s/);
});
