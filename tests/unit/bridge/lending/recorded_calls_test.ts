import assert from "node:assert/strict";
import { RecordedCalls } from "../../../../src/bridge/lending/recorded_calls.ts";

const started = (id) => ({ type: "tool_started", id, call: { name: "project_edit" } });
const finished = (id, ok) => ({ type: "tool_finished", id, outcome: { ok, output: "" } });
const words = { type: "text_delta", channel: "answer", step: 0, offset: 0, text: "First this." };
const stored = [started("edit"), finished("edit", true)];

/** As the assembler does, it lets each event through once. */
function recordOf(events) {
  const [edits, seen] = [new RecordedCalls(stored), new Set()];
  const draw = (event) => seen.size < seen.add(`${event.type} ${event.id}`).size ? [event] : [];
  return [...events.flatMap((event) => edits.draw(event, draw)), ...edits.unplaced];
}

const CASES = {
  "is stored after the words that were drawn later": [...stored, words, started("edit")],
  "keeps its own outcome, where the gateway gave it up": [words, started("edit"), finished("edit", false), ...stored],
  "stays last, if the gateway never names it": [...stored, words],
};
for (const [rule, events] of Object.entries(CASES)) {
  Deno.test(`a last edit ${rule}`, () => assert.deepEqual(recordOf(events), [words, ...stored]));
}
