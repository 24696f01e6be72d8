import assert from "node:assert/strict";
import { Repeats } from "../../../../src/gateway/turns/repeats.ts";

const chat = (seq, deltaText, runId = "run") => ({ type: "event", event: "chat", payload: { runId, seq, deltaText } });

const CASES = [
  ["tells the same event again", chat(7, "ha"), chat(7, "ha"), true],
  ["passes the same words under the next number", chat(7, "ha"), chat(8, "ha"), false],
  ["passes other words under the same number", chat(7, "ha"), chat(7, "ho"), false],
  ["passes the same from another run", chat(7, "ha"), chat(7, "ha", "other"), false],
  ["passes what has no number", chat(undefined, "ha"), chat(undefined, "ha"), false],
];

for (const [rule, first, second, isRepeat] of CASES) {
  Deno.test(`Repeats ${rule}`, () => {
    const repeats = new Repeats();
    assert.deepEqual([repeats.isRepeat(first), repeats.isRepeat(second)], [false, isRepeat]);
  });
}
