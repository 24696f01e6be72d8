import assert from "node:assert/strict";
import { until } from "../../../harness/until.ts";
import { LiveOutlet, MOST_HELD_CHARS } from "../../../src/acp/live_outlet.ts";

function outletOf(form) {
  const sent = [];
  const editor = {
    update: (update) => sent.push(update),
    beginPush: () => sent.push("push"),
    endPush: () => sent.push("end"),
    noticeOf: (text) => [text],
  };
  return { sent, outlet: new LiveOutlet(editor, form) };
}

/** A foreign turn says "a" before the editor's prompt, "b" during it, and "c" after it. */
const FORMS = {
  direct: ["a", "(", "b", ")", "c"],
  push: ["push", "a", "end", "(", ")", "push", "b", "c", "end"],
  next_prompt: ["a", "(", "b", ")"],
  between_turns: ["a", "(", ")", "b", "c"],
};
for (const [form, expected] of Object.entries(FORMS)) {
  Deno.test(`a foreign turn around a prompt, in the form ${form}`, async () => {
    const { sent, outlet } = outletOf(form);
    const turn = outlet.turn();
    outlet.update("a");
    assert.equal(sent.length === 0, form === "next_prompt");
    {
      using _prompt = outlet.prompt();
      sent.push("(");
      outlet.update("b");
      sent.push(")");
    }
    outlet.update("c");
    turn[Symbol.dispose]();
    await until(() => sent.length >= expected.length);
    outlet.close();
    assert.deepEqual(sent, expected);
  });
}

Deno.test("a push that was interrupted goes on only when its turn has ended", () => {
  const { sent, outlet } = outletOf("push");
  {
    using _turn = outlet.turn();
    outlet.update("a");
    outlet.interrupt();
    outlet.update("b");
    assert.deepEqual(sent, ["push", "a", "end"]);
  }
  assert.deepEqual(sent.slice(3), ["push", "b", "end"]);
});

Deno.test("past the limit on held updates, the client is told to reopen the thread", () => {
  const { sent, outlet } = outletOf("next_prompt");
  for (const update of ["a", "x".repeat(MOST_HELD_CHARS), "b"]) outlet.update(update);
  outlet.prompt();
  assert.equal(sent.length, 3);
  assert.equal(sent[0], "a");
  assert.match(sent[1], /Reopen the thread/);
});

Deno.test("a rule parts a foreign turn from the answer to the prompt that it was shown in", () => {
  const { sent, outlet } = outletOf("next_prompt");
  const rule = { sessionUpdate: "agent_message_chunk", content: { type: "text", text: "\n\n---\n\n" } };
  outlet.update("ended");
  outlet.prompt();
  {
    using _turn = outlet.turn();
    outlet.update("a");
    outlet.update("b");
  }
  outlet.prompt();
  assert.deepEqual(sent, ["ended", rule, "a", "b", rule]);
});
