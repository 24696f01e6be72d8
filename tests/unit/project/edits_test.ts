import assert from "node:assert/strict";
import * as fc from "fast-check";
import { edited, rewritten } from "../../../src/project/edits.ts";

const SEEDED = { seed: 22, numRuns: 300 };
const KEY = "sk-abcdefghijklmnopqrstuvwxyz0123456789";
const MASK = "sk-abc…6789";
const pem = (body) => `-----BEGIN PRIVATE KEY-----\n${body}\n-----END PRIVATE KEY-----\n`;
const SERVICES = "a:\n  password: one\nb:\n  password: two\n";

/** A pattern in place of the text is a refusal. */
function check(work, expected) {
  if (typeof expected === "string") return assert.equal(work().text, expected);
  assert.throws(work, (error) => {
    assert.equal(error.name, "Failure");
    assert.match(error.message, expected);
    assert.doesNotMatch(error.message, /hunter2|defghij/);
    return error.remedy !== "";
  });
}

const EDITS = [
  ["replaces once", "a b c", "b", "x", "a x c"],
  ["takes replacement patterns as text", "a b", "b", "$& $1 $$", "a $& $1 $$"],
  ["keeps CRLF and the mark", "\uFEFFa\r\nb\r\n", "a\nb", "a\nx\nb", "\uFEFFa\r\nx\r\nb\r\n"],
  ["takes CRLF for LF", "a\nb\n", "a\r\nb", "x\r\ny", "x\ny\n"],
  ["keeps mixed ends, also within old_text", "a\nb\r\nc\nd\n", "a\nb\nc", "x\nb\nc", "x\nb\r\nc\nd\n"],
  ["refuses an empty old_text", "a", "", "x", /empty/],
  ["refuses no change", "a\n", "a\n", "a\r\n", /the same/],
  ["says that it is not there", "a", "b", "c", /not in the file\. Read/],
  ["points to a difference in white space", "a\n\tif (x)\n", "  if (x)", "y", /line 2 differs .* white space/],
  ["names each place", "x\ny\nx\n", "x", "z", /2 times, at lines 1, 3\./],
  ["counts places that overlap", "aaa", "aa", "b", /2 times/],
  ["finds a gap", `k = "${KEY}"; p = 80`, `"${MASK}"; p = 80`, `"${MASK}"; p = 81`, `k = "${KEY}"; p = 81`],
  ["finds a gap typed as dots", `"${KEY}" 1`, '"sk-abc...6789" 1', '"sk-abc...6789" 2', `"${KEY}" 2`],
  ["finds stars", "f({ apiKey: c.key, n: 1 })", "apiKey: ***, n: 1", "n: 2, apiKey: ***", "f({ n: 2, apiKey: c.key })"],
  ["finds stars that come first", "token: hunter2\nn: 1", "***\nn: 1", "***\nn: 2", "token: hunter2\nn: 2"],
  ["replaces a hidden value", "token: hunter2,\n", "token: ***", "token: env.T", "token: env.T,\n"],
  [
    "finds a private key",
    `${pem("AA\nBB")}x`,
    `${pem("…redacted…")}x`,
    `y\n${pem("…redacted…")}`,
    `y\n${pem("AA\nBB")}`,
  ],
  ["copies a key from elsewhere", `a = "${KEY}"\nb = 0`, "b = 0", `b = "${MASK}"`, `a = "${KEY}"\nb = "${KEY}"`],
  [
    "tells two alike by their context",
    SERVICES,
    "b:\n  password: ***",
    "c:\n  password: ***",
    SERVICES.replace("b", "c"),
  ],
  ["counts the places of a mask", SERVICES, "password: ***", "x", /2 times, at lines 2, 4/],
  ["counts real stars with masks", "token: ***\ntoken: hunter2\n", "token: ***", "x", /2 times/],
  ["refuses a mask under another name", "token: hunter2\n", "token: ***", "other: ***", /not where the file had it/],
  ["refuses another's value for it", "token: hunter2\nsecret: b\n", "token: ***", "secret: ***", /not where/],
  ["writes stars over what was seen", "password: seen\n", "password: seen", "password: ***", "password: ***\n"],
  ["takes no ellipsis for a wildcard", "function f() { return 1 + 2; }", "function f() { … }", "x", /not in the file/],
  ["takes no stars for a wildcard", "a word b", "a *** b", "x", /not in the file/],
  ["edits a rule", "token: hunter2\n\n***\n", "***", "---", "token: hunter2\n\n---\n"],
];
for (const [rule, before, old_text, new_text, expected] of EDITS) {
  Deno.test(`edited() ${rule}`, () => check(() => edited(before, { old_text, new_text }), expected));
}

Deno.test("edited() with all gives each place its own hidden text", () => {
  const { text, note } = edited(SERVICES, { old_text: "password: ***", new_text: "password: *** # old", all: true });
  assert.equal(text, "a:\n  password: one # old\nb:\n  password: two # old\n");
  assert.match(note, /the real text/);
});

const PROSE = "***\n***Key:*** a\n/*** banner ***/\n*** Begin\nPlease…wait… 0...9\n";
const WRITES = [
  ["creates a file as it is given", null, "a\r\nb", "a\r\nb"],
  ["keeps CRLF and one mark", "\uFEFFa\r\n", "\uFEFFa\nb\n", "\uFEFFa\r\nb\r\n"],
  ["keeps mixed ends", "a\n\r\nb\n\nc\n", "x\n\na\n\nb\n\nc\n", "x\n\na\n\r\nb\n\nc\n"],
  ["refuses no change", "token: hunter2\r\n", "token: ***\n", /already holds/],
  ["puts a gap back on a changed line", `k = "${KEY}";\n`, `use('${MASK}');\n`, `use('${KEY}');\n`],
  ["puts back quotes that a mask took", 'token="a b"\n', "token=***\nx\n", 'token="a b"\nx\n'],
  ["puts back a short token", 'use("sk-abc12345");\n', 'x\nuse("***");\n', 'x\nuse("sk-abc12345");\n'],
  ["lets a comment go", "token: hunter2 # old\n", "token: ***\n", "token: hunter2\n"],
  ["lets a query change", "/p?token=abc&n=2\n", "/p?token=***&n=3\n", "/p?token=abc&n=3\n"],
  ["lets a host change", "pg://u:p@ss@a/db\n", "pg://u:***@b/db\n", "pg://u:p@ss@b/db\n"],
  [
    "puts back a header",
    'Authorization: Digest a="b", c="d"\n',
    "Authorization: Digest ***\nx",
    'Authorization: Digest a="b", c="d"\nx',
  ],
  [
    "tells two alike by their context",
    SERVICES,
    "top\na:\n  password: ***\nb:\n  password: ***\nend\n",
    `top\n${SERVICES}end\n`,
  ],
  [
    "refuses two alike that have changed places",
    SERVICES,
    "b:\n  password: ***\na:\n  password: ***\n",
    /several different/,
  ],
  ["refuses to guess between two", SERVICES, "c:\n  password: ***\nd: 1\n", /line 2 .* several different/],
  [
    "refuses where the two sides disagree",
    "- token: a\n  n: 1\n- token: b\n  n: 2\n",
    "- token: ***\n  n: 2\n",
    /several/,
  ],
  ["refuses a mask that has lost its place", "token: hunter2\n", "other = ***\n", /not where the file had it/],
  ["refuses stars for a word", "log in with hunter2 today\n", "log in with *** today\nx\n", /has a word/],
  ["leaves prose alone", "**Key:** a\ntoken: hunter2\nPlease stand and wait\n", PROSE, PROSE],
  [
    "leaves the file's own masks alone",
    `m("${KEY}");\nis("${MASK}");\n`,
    `m("${MASK}");\nis("${MASK}");\nx`,
    `m("${KEY}");\nis("${MASK}");\nx`,
  ],
];
for (const [rule, before, content, expected] of WRITES) {
  Deno.test(`rewritten() ${rule}`, () => check(() => rewritten(before, content), expected));
}

Deno.test("rewritten() remarks on a mask from another file, and not on prose", () => {
  assert.match(rewritten(null, `key = "${MASK}"`).note, /stands for nothing in this file/);
  assert.equal(rewritten(null, PROSE).note, undefined);
});

Deno.test("large files are rewritten, or refused, with bounded work", () => {
  const prose = "Wait… for it\n***\nsome-long-word_1 key: value\n".repeat(20_000);
  assert.equal(rewritten("a\n", prose).text, prose);
  const code = "const value = compute(1, 2);\n".repeat(50_000);
  assert.equal(rewritten(`${code}token: a\n`, `${code}token: ***\nx`).text, `${code}token: a\nx`);
  check(() => rewritten("token=".repeat(100_000), "token=***"), /too many places/);
});

const line = fc.record({ text: fc.constantFrom("", "a", "b $&", "***", "…"), end: fc.constantFrom("\n", "\r\n") });

Deno.test("a change to one line leaves every other byte", () => {
  const side = fc.array(line).map((lines) => lines.map(({ text, end }) => text + end).join(""));
  return fc.assert(
    fc.property(fc.constantFrom("", "\uFEFF"), side, side, (mark, above, below) => {
      const before = `${mark}${above}old${below}`;
      assert.equal(edited(before, { old_text: "old", new_text: "new" }).text, before.replace("old", "new"));
      const content = `${above}${below}new`.replaceAll("\r\n", "\n");
      assert.equal(rewritten(`${mark}${above}${below}old`, content).text, `${mark}${above}${below}new`);
    }),
    SEEDED,
  );
});

Deno.test("however named secrets are reordered, each keeps its value or the write is refused", async () => {
  const form = fc.constantFrom("token: V", 'password = "V"', "f({ apiKey: V });", "/p?token=V&a=1");
  const secret = fc.record({ form, value: fc.stringMatching(/^[a-z0-9]{4,30}$/), place: fc.nat() });
  const masked = (value) => value.length < 18 ? "***" : `${value.slice(0, 6)}…${value.slice(-4)}`;
  let written = 0;
  await fc.assert(
    fc.property(fc.array(secret, { minLength: 1, maxLength: 6 }), (secrets) => {
      const named = secrets.map((each, index) => ({ ...each, name: `[part${index}]` }));
      const moved = named.toSorted((first, second) => first.place - second.place);
      const file = (parts, show = String) =>
        parts.map(({ name, form, value }) => `${name}\n${form.replace("V", show(value))}\n`).join("");
      let text;
      try {
        ({ text } = rewritten(file(named), `${file(moved, masked)}end\n`));
      } catch (error) {
        return assert.match(error.message, /several different/);
      }
      assert.equal(text, `${file(moved)}end\n`);
      written++;
    }),
    SEEDED,
  );
  assert.ok(written > SEEDED.numRuns / 2, `${written}`);
});
