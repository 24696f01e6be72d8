import assert from "node:assert/strict";
import { backoffMs } from "../../../src/common/waiting.ts";

/** A rule, the arguments, and the pause. */
const CASES = [
  ["starts short", [0, 0], 100],
  ["spreads over the upper half of its range", [0, 0.5], 150],
  ["doubles", [3, 0], 800],
  ["has a cap", [10, 0.5], 3_750],
  ["holds after days of failures", [100_000, 0], 2_500],
  ["waits as long as the gateway asks", [0, 0, 9_000], 9_000],
  ["is not hurried by the gateway", [10, 0, 500], 2_500],
];

for (const [rule, args, pause] of CASES) {
  Deno.test(`backoffMs() ${rule}`, () => assert.equal(backoffMs(...args), pause));
}
