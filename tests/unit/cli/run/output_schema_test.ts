import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { OutputSchema } from "../../../../src/cli/run/output_schema.ts";
import { readSchemaFile } from "../../../../src/cli/run/schema_file.ts";
import { Workbench } from "../../../../harness/mod.ts";

const schemaOf = (schema) =>
  new OutputSchema({ path: "s.json", text: typeof schema === "string" ? schema : JSON.stringify(schema) });

/** The JSON that is printed, or the errors. */
function judged(schema, message, reason = "end_turn") {
  const { value, errors } = schema.judge(message, reason);
  return errors?.join("; ") ?? JSON.stringify(value);
}

const VERDICT = { type: "object", required: ["ok"], properties: { ok: { type: "boolean" } } };
const [OK, LIST] = ['{"ok":true}', { type: "array" }];

const ANSWERS = [
  ["bare JSON", VERDICT, ' {"ok": true}\n', OK],
  ["a fence", VERDICT, 'So:\r\n```JSON\r\n{"ok": true}\r\n```\r\nDone.', OK],
  ["a fence on one line", VERDICT, '```json {"ok": true}```', OK],
  ["prose with brackets", VERDICT, 'See [1], {x} and [the docs](u): {"ok": true}.\nOr a[0] [2].', OK],
  ["brackets and fences in a string", VERDICT, 'So: {"ok":true,"a":"}\\"```]"}', '{"ok":true,"a":"}\\"```]"}'],
  ["quoted code before it", VERDICT, '```js\nf({a: 1, b: "\n```\n```\n{"name": "x"}\n```\n{"ok": true}', OK],
  ["the same value twice", VERDICT, `${OK} that is\n~~~\n{ "ok": true }\n~~~`, OK],
  ["a scalar in a fence", { enum: ["pass"] }, '```\n"pass"\n```', '"pass"'],
  ["null", { type: "null" }, "null", "null"],
  ["numbers as written", LIST, "[1.10, 9007199254740993]", "[1.10,9007199254740993]"],
  ["a value that is talked about", LIST, "I found one bug: parse() returns [] on error.", /part of a sentence/],
  ["a verdict that is refused", VERDICT, `I cannot answer ${OK}, since the tests fail.`, /part of a sentence/],
  ["a value in a program", VERDICT, `ok: false\n\`\`\`js\n${OK}\n\`\`\``, /or a program/],
  ["two verdicts", VERDICT, `Like ${OK}, but {"ok": false}`, /several JSON values/],
  ["an example before a bad verdict", VERDICT, `Like ${OK}, so {"ok": "no"}`, /^\/ok must be boolean$/],
  ["an example before a broken verdict", VERDICT, `Like ${OK}, so {ok: false}`, /malformed/],
  ["a good part of a broken value", VERDICT, `{"parts": [${OK}], "ok": fals`, /malformed/],
  ["a good part of a bad value", VERDICT, `{"verdict": ${OK}}`, /required property 'ok'/],
  ["prose that looks like an empty list", LIST, "- [ ] Return string[]", /no JSON/],
  ["silence", VERDICT, "", /no JSON/],
  ["deep nesting", LIST, "[".repeat(5000) + "]".repeat(5000), /nests more than 100/],
  [
    "many errors",
    { items: { type: "string" } },
    JSON.stringify(Array(30).fill(1)),
    /\/19 must be string; and 10 more$/,
  ],
  ["a property too many", { additionalProperties: false }, '{"x": 1}', /additional properties: "x"$/],
  ["a value that is not allowed", { enum: ["a", "b"] }, '"c"', /allowed values: \["a","b"\]$/],
  ["a bad format", { format: "date" }, '"today"', /must match format "date"/],
  ["an inherited property", { required: ["constructor"] }, "{}", /required property/],
  ["a decimal multiple", { multipleOf: 0.01 }, "0.07", "0.07"],
  ["a bad value under $async", { ...VERDICT, $async: true }, "{}", /required property/],
];
for (const [what, schema, message, expected] of ANSWERS) {
  Deno.test(`an output schema judges ${what}`, () => {
    (expected instanceof RegExp ? assert.match : assert.equal)(judged(schemaOf(schema), message), expected);
  });
}

Deno.test("an answer that was cut is rejected, whatever it holds", () => {
  assert.match(judged(schemaOf(VERDICT), OK, "max_tokens"), /token limit/);
});

Deno.test("each draft has its own meaning, and the default is 2020-12", () => {
  const tuple = [{ type: "string" }];
  for (
    const schema of [
      { $schema: "http://json-schema.org/draft-07/schema#", items: tuple },
      { $schema: "https://json-schema.org/draft-06/schema", items: tuple },
      { $schema: "https://json-schema.org/draft/2019-09/schema", items: tuple },
      { $schema: "https://json-schema.org/draft/2020-12/schema", prefixItems: tuple },
      { prefixItems: [{ $ref: "#/definitions/text" }], definitions: { text: tuple[0] } },
    ]
  ) {
    const check = schemaOf(schema);
    assert.deepEqual([judged(check, '["a",1]'), judged(check, "[1]")], ['["a",1]', "/0 must be string"]);
  }
});

Deno.test("a keyword or format that has no effect is named", () => {
  assert.deepEqual(schemaOf({ type: "string", requried: [], format: "colour" }).warnings, [
    'The schema\'s unknown format "colour" is ignored.',
    'The schema\'s unknown keyword "requried" is ignored.',
  ]);
});

const REFUSED = [
  [" \n", /is empty/],
  ['{\n"type": }', /line 2, column 9/],
  ["[]", /not a JSON object/],
  [{ ok: true }, /sets no rule/],
  [{ name: "verdict", strict: true, schema: VERDICT }, /sets no rule/],
  [{ required: "ok" }, /not valid: \/required must be array/],
  [{ $schema: "http://json-schema.org/draft-04/schema#" }, /Use one of: draft-06/],
  [{ $ref: "other.json" }, /other\.json.*same file/],
  [{ pattern: "(" }, /regular expression/],
  [{ $ref: "#" }, /cannot be used/],
  ['{"not":'.repeat(200) + "{}" + "}".repeat(200), /nests more than 100/],
];
for (const [schema, message] of REFUSED) {
  Deno.test(`a schema is refused with ${message}`, () => {
    assert.throws(() => schemaOf(schema), { kind: "usage", message });
  });
}

Deno.test("a schema file is read as editors save it, or refused with the cause", async () => {
  await using bench = new Workbench();
  const path = bench.file("s.json", "");
  function read(bytes) {
    Deno.writeFileSync(path, bytes);
    return new OutputSchema(readSchemaFile(path));
  }
  const text = '// A verdict\r\n{\r\n  "enum": ["café",], /* or none */\r\n}\r\n';
  for (const encoding of ["utf8", "utf16le"]) {
    assert.equal(judged(read(Buffer.from(`\ufeff${text}`, encoding)), '"café"'), '"café"');
  }
  assert.equal(judged(read(Buffer.from(text.normalize("NFD"))), '"café"'), '"café"');
  assert.throws(() => read(Buffer.from(text, "latin1")), { kind: "usage", message: /neither UTF-8/ });
  assert.throws(() => read(Buffer.alloc(2 ** 20 + 1, " ")), { kind: "usage", message: /larger than 1 MiB/ });
  assert.throws(() => readSchemaFile(`${path}.absent`), { kind: "usage", message: /Cannot read the schema/ });
});
