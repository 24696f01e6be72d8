import assert from "node:assert/strict";
import { Question, READING_MS } from "../../../../src/terminal/screen/question.ts";

const ASKED = { lines: () => [], choices: ["Yes", "No"], hint: "", accepts: (line) => line === "y" };

Deno.test("keys that come before a question is drawn neither mark a choice nor begin an answer", () => {
  const question = new Question(ASKED, () => {});
  question.beforeKey("");
  question.mark(1);
  question.render(80, 0);
  question.beforeKey("y");
  assert.equal(question.replyOf("y"), undefined);
  question.beforeKey("");
  assert.deepEqual(["", "y", "you"].map((draft) => question.replyOf(draft)), [undefined, "y", undefined]);
});

Deno.test("a question takes no answer in the moment after its first frame", () => {
  const question = new Question(ASKED, () => {});
  assert.equal(question.isReadable(5_000), false);
  question.render(80, 5_000);
  question.render(80, 5_100);
  assert.deepEqual([READING_MS - 1, READING_MS].map((ms) => question.isReadable(5_000 + ms)), [false, true]);
});
