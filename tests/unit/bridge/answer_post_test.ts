import assert from "node:assert/strict";
import { AnswerPost } from "../../../src/bridge/answer_post.ts";
import { Gateway } from "../../../src/gateway/gateway.ts";
import { LATEST_GATEWAY } from "../../../harness/mod.ts";
import { RecordedGateway } from "../../../harness/recorded_gateway.ts";

const DONE = { ending: { type: "turn_completed", reason: "end_turn" }, isFinal: true };
const says = (text, step = 0, offset = 0, channel = "answer") => ({ type: "text_delta", channel, step, offset, text });

/** What is posted and said for a turn of these events. */
async function posted(events, { outcome = DONE, graceMs = 60_000, onSend = () => {} } = {}) {
  const server = new RecordedGateway(LATEST_GATEWAY, () => assert.fail("no prompt is sent"));
  const gateway = new Gateway(server.connect, () => {});
  const [sends, notices] = [[], []];
  server.overrides.send = (params) => (sends.push(params), onSend(server, sends.length), {});
  const services = { gateway, graceMs, settings: { target: { url: "ws://gateway.test" } } };
  const post = new AnswerPost(services, { notice: (text) => notices.push(text) }, { channel: "telegram", to: "1" });
  events.forEach((event) => post.read(event));
  const { failure } = await post.send(outcome, { sessionKey: "agent:main:test", turnId: "t" });
  gateway.close();
  return { sends, texts: sends.map(({ message }) => message), notices, failure };
}

Deno.test("AnswerPost: only the last message is posted, as corrected", async () => {
  const events = [says("Looking."), says("It ", 1), says("works.", 1, 3), says("Hm.", 1, 0, "thought")];
  assert.deepEqual((await posted(events)).texts, ["It works."]);
  const correction = { type: "block_final", channel: "answer", step: 1, text: "No." };
  assert.deepEqual((await posted([...events, correction])).texts, ["No."]);
});

Deno.test("AnswerPost: a long answer comes whole, in pieces with keys of their own", async () => {
  const text = "word ".repeat(1_000).trim();
  const { sends, texts } = await posted([says(text)]);
  assert.equal(texts.join(" "), text);
  assert.equal(new Set(sends.map(({ idempotencyKey }) => idempotencyKey)).size, 3);
});

Deno.test("AnswerPost: a post whose reply is lost is repeated under the same key", async () => {
  const onSend = (server, count) => count === 1 && (server.cut(), server.restore());
  const { sends, failure } = await posted([says("Once.")], { onSend });
  assert.deepEqual([sends.length, sends[1], failure], [2, sends[0], undefined]);
});

Deno.test("AnswerPost: a refusal, or an outage past the grace, fails the prompt", async () => {
  const refused = await posted([says("Hi.")], { onSend: () => assert.fail("chat not found") });
  assert.match(refused.failure.message, /post to telegram:1 failed.*chat not found/);
  const lost = await posted([says("Hi.")], { graceMs: 20, onSend: (server) => server.cut() });
  assert.match(lost.failure.message, /has not confirmed its post/);
});

Deno.test("AnswerPost: a turn without a final answer posts nothing, and says so unless it was cancelled here", async () => {
  const stopped = { ending: { type: "turn_cancelled" }, isFinal: true };
  for (
    const [events, outcome, noticed] of [
      [[], DONE, 1],
      [[says("Half")], stopped, 1],
      [[says("Half")], { ...stopped, isUnwanted: true }, 0],
    ]
  ) {
    const { texts, notices } = await posted(events, { outcome });
    assert.deepEqual([texts, notices.length], [[], noticed]);
  }
});
