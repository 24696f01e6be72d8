import assert from "node:assert/strict";
import * as fc from "fast-check";
import { StreamMask } from "../../../src/gateway/stream_mask.ts";

const SECRET = "abab-token";

Deno.test("streamed text has no secret and loses nothing else, wherever it is cut", () => {
  const text = fc.array(fc.constantFrom(SECRET, "ab", "abab-", "token", " ", "😀"), { minLength: 1 })
    .map((parts) => parts.join(""));
  return fc.assert(
    fc.property(fc.array(text, { minLength: 1, maxLength: 3 }), fc.integer({ min: 1, max: 12 }), (messages, size) => {
      const mask = new StreamMask([SECRET]);
      const deltas = messages.flatMap((message, step) =>
        [...message.matchAll(new RegExp(`.{1,${size}}`, "gu"))].map(({ 0: text, index: offset }) => (
          { type: "text_delta", channel: "answer", step, offset, text }
        ))
      );
      const events = [...deltas, { type: "turn_cancelled" }].flatMap((event) => mask.push(event));
      assert.equal(events.pop().type, "turn_cancelled");
      const shown = messages.map(() => "");
      for (const { step, offset, text } of events) {
        assert.equal(offset, shown[step].length);
        shown[step] += text;
      }
      assert.deepEqual(shown, messages.map((message) => message.replaceAll(SECRET, "***")));
    }),
    { seed: 1 },
  );
});

Deno.test("text that is held back comes before the next tool call", () => {
  const mask = new StreamMask([SECRET]);
  const events = [
    { type: "text_delta", channel: "answer", step: 0, offset: 0, text: "In the lab" },
    { type: "tool_started", id: "1", call: {} },
  ].flatMap((event) => mask.push(event));
  assert.deepEqual(events.map(({ type, text }) => text ?? type), ["In the l", "ab", "tool_started"]);
});
