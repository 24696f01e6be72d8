import assert from "node:assert/strict";
import { contentOf, fieldsOf } from "../../../../src/agents/plane/forms.ts";
import { diffOf, LONGEST_REQUEST_DIFF_CHARS } from "../../../../src/agents/plane/request_summary.ts";

const OPTIONS = [{ const: "r", title: "Red, dark", description: "Warm" }, { const: "b", title: "Blue" }];
const CHOICE = { q: { type: "string", oneOf: OPTIONS } };
const SEVERAL = { q: { type: "array", items: { anyOf: OPTIONS } } };
const OWN_WORDS = { q_custom: { type: "string" } };
const fields = (properties) => fieldsOf({ message: "Which?", requestedSchema: { properties } });

const ANSWERS = [
  ["a choice by its number", CHOICE, " 2", { q: "b" }],
  ["a choice by its label", CHOICE, "blue", { q: "b" }],
  ["no choice", CHOICE, "green", /from 1 to 2/],
  ["own words beside choices", { ...CHOICE, ...OWN_WORDS }, "green", { q_custom: "green" }],
  ["several choices", SEVERAL, "2, 1 2", { q: ["b", "r"] }],
  ["a label with a comma", SEVERAL, "red, dark", { q: ["r"] }],
  ["a no", { q: { type: "boolean" } }, "no", { q: false }],
  ["a number", { q: { type: "number" } }, "1.5", { q: 1.5 }],
  ["a fraction for a whole number", { q: { type: "integer" } }, "1.5", /a whole number/],
  ["digits as text", { q: { type: "string" } }, "1", { q: "1" }],
  ["nothing", { q: { type: "string" } }, " ", /your own words/],
  ["a skip", CHOICE, "Skip", {}],
];
for (const [what, properties, typed, expected] of ANSWERS) {
  Deno.test(`contentOf() reads ${what}`, () => {
    const read = () => contentOf(fields(properties)[0], typed);
    if (expected instanceof RegExp) assert.throws(read, expected);
    else assert.deepEqual(read(), expected);
  });
}

Deno.test("a choice and the field for its own words are one question", () => {
  const asked = fields({ ...CHOICE, ...OWN_WORDS, why: { type: "string", description: "Why?" } });
  assert.partialDeepStrictEqual(asked.map(({ question }) => question), [
    { choices: [{ label: "Red, dark", description: "Warm" }, { label: "Blue" }], takesText: true, place: 1, count: 2 },
    { title: "Why?", place: 2 },
  ]);
});

Deno.test("a request's diff is masked before it is split into lines, and says if it is cut", () => {
  const diff = (newText) =>
    diffOf({ diffs: [{ path: "/p/a", oldText: null, newText }] }, "/p", (text) => text.replace("top\nsecret", "***"));
  assert.deepEqual(diff("top\nsecret"), { diff: "--- /dev/null\n+++ a\n@@\n+***" });
  assert.equal(diff("line\n".repeat(LONGEST_REQUEST_DIFF_CHARS / 5)).isCut, true);
});
