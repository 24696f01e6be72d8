import assert from "node:assert/strict";
import { sessionSignalOf } from "../../../../src/gateway/turns/signals.ts";

const CHANGES = [
  ["a rewind", { reason: "rewind", sessionId: "new" }, "rewound"],
  ["a send that hides a rewind", { reason: "send", sessionId: "new" }, "changed"],
  ["changes that the gateway has merged", { reason: "update" }, "changed"],
  ["a send", { reason: "send", sessionId: "known" }, undefined],
];

for (const [change, payload, expected] of CHANGES) {
  Deno.test(`sessionSignalOf() reads ${change} as ${expected ?? "no news"}`, () => {
    assert.equal(sessionSignalOf({ type: "event", event: "sessions.changed", payload }, "known")?.is, expected);
  });
}
