import assert from "node:assert/strict";
import { afterSteer } from "../../../src/bridge/steering.ts";

const completed = () => ({ ending: { type: "turn_completed", reason: "end_turn" } });
const failed = (message) => ({ ending: { type: "turn_failed", message } });

for (
  const [rule, earlier, steer, winner, warning] of [
    ["keeps the run's outcome when the steer joined it", failed("A."), { ...completed(), hasJoined: true }, "earlier"],
    ["keeps the error of a run that was given up", { ...failed("A."), failure: new Error() }, completed(), "earlier"],
    ["ends as a steer that ran by itself", completed(), completed(), "steer"],
    ["fails with a steer that was lost", completed(), failed("B."), "steer"],
    [
      "warns of a failed run before a steer",
      failed("A."),
      completed(),
      "steer",
      "The run before the correction failed: A.",
    ],
    ["gives the first of two failures", failed("A."), failed("B."), "earlier", "The correction failed: B."],
  ]
) {
  Deno.test(`afterSteer() ${rule}`, () => {
    const both = afterSteer(earlier, steer);
    assert.equal(both.outcome, { earlier, steer }[winner]);
    assert.equal(both.warning, warning);
  });
}
