import assert from "node:assert/strict";
import { answerOf } from "../../../../src/agents/plane/runs.ts";
import { Office } from "../attach/office.ts";

Deno.test("a run's events are read once and in order, across pages and from any place", async () => {
  await using office = new Office();
  const { store } = office;
  const id = await office.spawn({ task: "Go" });
  const words = Array.from({ length: 450 }, (_, index) => `${index}`.padStart(4));
  const chunkOf = (text, index) => ({ type: "text_delta", channel: "answer", step: 0, offset: index * 4, text });
  await office.emit(id, ...words.map(chunkOf));
  const runId = store.lastRun(id).id;
  const chunks = store.eventsOfRun(runId).filter(({ event }) => event.type === "text_delta").toArray();
  assert.deepEqual(chunks.map(({ event }) => event.text), words);
  for (const read of [49, 50, 51, 250, 450]) {
    const rest = store.eventsOfRun(runId, chunks[read - 1].seq).map(({ event }) => event.text).toArray();
    assert.deepEqual(rest, words.slice(read));
  }
  assert.equal(answerOf(store, runId), words.join(""));
});
