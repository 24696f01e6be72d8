/** What reads a model's answer: for a schema, for an editor and for the terminal. */
import assert from "node:assert/strict";
import { stripTerminalSequences } from "@earendil-works/pi-tui";
import * as fc from "fast-check";
import { WebMarkup } from "../../../src/turn/web_markup.ts";
import { OutputSchema } from "../../../src/cli/run/output_schema.ts";
import { isFailure } from "../../../src/common/errors.ts";
import { MarkdownStream } from "../../../src/terminal/screen/markdown_stream.ts";
import { cases, damaged, damagedText, textOf } from "./damage.ts";

const schemaOf = (schema) => new OutputSchema({ path: "s.json", text: JSON.stringify(schema) });
const piecesOf = (text, size) => [...text.matchAll(new RegExp(`[^]{1,${size}}`, "gu"))];

const SCHEMA = {
  $schema: "http://json-schema.org/draft-07/schema#",
  $id: "verdict",
  type: "object",
  required: ["ok"],
  properties: { ok: { type: "boolean" }, notes: { type: "array", items: { $ref: "#/definitions/note" } } },
  definitions: { note: { anyOf: [{ type: "string", pattern: "^a+", format: "email" }, { enum: [1] }] } },
};
const VERDICT = '{"ok": true, "notes": ["a@b.cd", 1]}';

Deno.test("fuzz: a damaged schema judges an answer, or is refused as the user's mistake", () => {
  const holds = (schema) => {
    try {
      assert.match(schemaOf(schema).judge(VERDICT, "end_turn").type, /^output/);
    } catch (error) {
      if (!isFailure(error, "usage")) throw error;
    }
  };
  return fc.assert(fc.property(damaged([SCHEMA], 2), holds), cases(40));
});

Deno.test("a schema that loops only on some answers is refused at one", () => {
  const schema = schemaOf({ properties: { ok: { allOf: [{ $ref: "#/properties/ok" }] } } });
  assert.throws(() => schema.judge(VERDICT, "end_turn"), { kind: "usage", message: /s\.json cannot check.*\$ref/ });
});

Deno.test("fuzz: a damaged answer passes only with a value that fits, and else has a reason", () => {
  const schema = schemaOf(SCHEMA);
  const holds = (answer) => {
    const { value, errors } = schema.judge(answer, "end_turn");
    if (errors) return assert.ok(errors.length > 0 && errors.every((error) => error.isWellFormed()));
    assert.ok(answer.includes(`${value.ok}`) && typeof value.ok === "boolean");
    assert.equal(schema.judge(JSON.stringify(value), "end_turn").type, "output");
  };
  const answers = damagedText([VERDICT, `See [1]:\n\`\`\`json\n${VERDICT}\n\`\`\`\nDone.`, `So: ${VERDICT}.`]);
  return fc.assert(fc.property(answers, holds), cases(300));
});

Deno.test("fuzz: web markup is rewritten the same however the answer is cut", () => {
  const rewritten = (answer, size) => {
    const markup = new WebMarkup(false);
    const deltas = piecesOf(answer, size)
      .map(({ 0: text, index: offset }) => ({ type: "text_delta", channel: "answer", step: 0, offset, text }));
    const events = [...deltas, { type: "turn_completed" }].flatMap((event) => markup.take(event)).slice(0, -1);
    return events.reduce((whole, { offset, text }) => (assert.equal(offset, whole.length), whole + text), "");
  };
  const tags = ["<details>", "</details>", "<summary>", "</summary>", '[embed title="a" /]', "[embed ", "<", "a"];
  const answers = textOf([...tags, "\n", "\n", "\r\n", " ", "  ", "\t", "```", "~~~", "- "]);
  const holds = (answer, size) => assert.equal(rewritten(answer, size), rewritten(answer, 1_000));
  return fc.assert(fc.property(answers, fc.integer({ min: 1, max: 9 }), holds), cases(500));
});

function drawn(text, size, width) {
  const stream = new MarkdownStream();
  const lines = piecesOf(text, size).flatMap(([piece]) => (stream.add(piece), stream.takeFinished(width)));
  return [...lines, ...stream.openLines(width, { isLast: true })].map(stripTerminalSequences).join("\n");
}

Deno.test("fuzz: the terminal draws any Markdown at any width, with no control character or stand-in", () => {
  const blocks = ["\n", "\n", "\n\n", "> ", "- ", "1. ", "# ", "```", "~~~", "    ", "\t", "|", "|-|", "---", "[a]: "];
  const spans = [..."*_`\\[]()<>&! a漢😀\x1b\x07\r", "**", "C:\\a", "<details>", "&#27;", "&#x9b;", "http://a.b"];
  const holds = (text, size, width) => assert.doesNotMatch(drawn(text, size, width), /[^\P{Cc}\n\t]|\p{Cn}/u);
  const [size, width] = [fc.integer({ min: 1, max: 40 }), fc.integer({ min: 1, max: 40 })];
  return fc.assert(fc.property(textOf([...blocks, ...spans], 24), size, width, holds), cases(200));
});

Deno.test("Markdown that nests too deep to lay out is drawn as it was written", () => {
  for (const text of [`${">".repeat(3_900)}a`, `${"- ".repeat(200)}a`, `${"*".repeat(300)}a${"*".repeat(300)}`]) {
    assert.equal(drawn(`${text}\n`, 4_000, 80).replace(/\s/g, ""), text.replace(/\s/g, ""));
  }
});
