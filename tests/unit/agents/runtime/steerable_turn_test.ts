import assert from "node:assert/strict";
import { SteerableTurn } from "../../../../src/agents/runtime/steerable_turn.ts";
import { until } from "../../../../harness/mod.ts";

const words = (text) => ({ type: "text", text });

/** An agent that says each prompt back, and then waits to be finished or cancelled. */
function begin({ steers = false, steer = () => Promise.resolve(true) } = {}) {
  const it = { prompts: [], events: [], cancel: new AbortController(), finish: () => {} };
  const prompt = async (_, blocks, { onEvent }, stop) => {
    const text = blocks.map(({ text }) => text).join("+");
    it.prompts.push(text);
    onEvent({ type: "text_delta", channel: "answer", step: 0, offset: 0, text });
    await new Promise((resolve) => stop.onabort = it.finish = resolve);
    onEvent(stop.aborted ? { type: "turn_cancelled" } : { type: "turn_completed", reason: "end_turn" });
  };
  const onEvent = ({ type, step, text }) => it.events.push(text ? `${step} ${text}` : type);
  const turn = new SteerableTurn({ steers, steer, prompt }, "s", [words("task")], { onEvent }, it.cancel.signal);
  return Object.assign(it, { turn });
}

Deno.test("an agent that offers steering is not interrupted", async () => {
  const offered = [];
  const it = begin({ steers: true, steer: (_, blocks) => Promise.resolve(offered.push(...blocks) > 0) });
  assert.equal(it.turn.steer(words("left")), "joined");
  it.finish();
  await it.turn.done;
  assert.deepEqual([offered, it.events], [[words("left")], ["0 task", "turn_completed"]]);
  assert.equal(it.turn.steer(words("late")), undefined);
});

Deno.test("any other agent is interrupted and prompted again, within one turn", async () => {
  const it = begin();
  assert.deepEqual([it.turn.steer(words("left")), it.turn.steer(words("slowly"))], ["interrupted", "interrupted"]);
  await until(() => it.prompts.length === 2);
  it.finish();
  await it.turn.done;
  assert.deepEqual(it.events, ["0 task", "1 left+slowly", "turn_completed"]);
});

Deno.test("words that reach the agent just after its turn are not lost", async () => {
  const reply = Promise.withResolvers();
  const it = begin({ steers: true, steer: () => reply.promise });
  it.turn.steer(words("left"));
  it.finish();
  setTimeout(() => reply.resolve(false));
  await until(() => it.prompts.length === 2);
  it.finish();
  await it.turn.done;
  assert.deepEqual(it.events, ["0 task", "1 left", "turn_completed"]);
});

Deno.test("a cancel wins over words that are waiting", async () => {
  const it = begin();
  it.turn.steer(words("left"));
  it.cancel.abort();
  await it.turn.done;
  assert.deepEqual(it.events, ["0 task", "turn_cancelled"]);
});

Deno.test("a slash command at the start of an attached text is not sent unasked", async () => {
  const blocks = [words(" "), { type: "resource", resource: { uri: "a.txt", text: "/review" } }];
  const [sent, events] = [[], []];
  const client = { prompt: (...args) => Promise.resolve(sent.push(args)) };
  const handlers = { onEvent: (event) => events.push(event), choose: () => Promise.resolve("deny") };
  await new SteerableTurn(client, "s", blocks, handlers, new AbortController().signal, ["/"]).done;
  assert.deepEqual([sent, events.map(({ type }) => type)], [[], ["turn_failed"]]);
  assert.match(events[0].message, /slash command was denied/);
});
