import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import * as fc from "fast-check";
import { Pattern } from "../../../src/project/pattern.ts";
import { makeProject, refusal } from "../../support/project.ts";
import { cases } from "../fuzz/damage.ts";

const searched = ({ disk }, pattern, query) => disk.search({ path: ".", pattern, ...query });

Deno.test("search() finds a line however its file was saved", async () => {
  using project = makeProject({
    "a/bom": "\ufeffhit\r\nno\r\nhit",
    latin: Buffer.from("caf\xe9\nhit\n", "latin1"),
    long: `${"x\n".repeat(50_000)}hit\n`,
    wide: Buffer.from("\ufeffhit\r\n", "utf16le"),
  });
  const lines = ["a/bom:1:hit", "a/bom:3:hit", "latin:2:hit", "long:50001:hit", "wide:1:hit"];
  assert.deepEqual(await searched(project, "(?i)^HIT$"), { lines, isCut: false, note: "" });
  assert.deepEqual((await searched(project, "^\\p{Ll}it", { glob: "w*" })).lines, ["wide:1:hit"]);
  assert.deepEqual((await searched(project, "hit\\-?", { path: "latin" })).lines, ["latin:2:hit"]);
});

Deno.test("search() says what it passed over", async () => {
  using project = makeProject({ ".env": "hit", "a.key": "hit", binary: "hit\0", large: "hit\n".repeat(2 ** 22 + 1) });
  const note = "Passed over: 2 sensitive files, 1 too large (over 16 MiB) file.";
  assert.deepEqual(await searched(project, "hit"), { lines: [], isCut: false, note });
  assert.equal((await searched(project, "hit", { path: "binary" })).note, "Passed over: 1 binary file.");
});

Deno.test("search() cuts only when there is more, and clips a line around its match", async () => {
  const long = `${"😀".repeat(500)}.hit${"😀".repeat(500)}\n`;
  using project = makeProject({
    exact: "hit\n".repeat(200),
    more: "hit\n".repeat(201),
    "much/longer": long.repeat(200),
  });
  for (const [path, isCut] of [["exact", false], ["more", true]]) {
    const found = await searched(project, "hit", { path });
    assert.deepEqual([found.lines.length, found.isCut], [200, isCut]);
  }
  const { lines, isCut } = await searched(project, "hit", { path: "much" });
  assert.ok(isCut && lines.join("\n").length <= 50_000);
  assert.match(lines[0], /^much\/longer:1:…😀+\.hit😀+…$/u);
});

Deno.test("search() refuses a pattern that is wrong or cannot match", async () => {
  using project = makeProject();
  const refused = [["f(", /Unterminated group\. Use/], ["[[:digit:]]", /POSIX/], ["a\\nb", /line end/]];
  for (const [pattern, reason] of refused) await assert.rejects(searched(project, pattern), refusal(reason));
  for (const pattern of ["a[^\\n]*b", "a\\\\nb", "a\\n?"]) {
    assert.deepEqual((await searched(project, pattern)).lines, []);
  }
});

Deno.test("a pattern finds just the lines that it matches one by one", () => {
  const atoms = [
    "a",
    "b",
    "^",
    "$",
    ".",
    "\\s",
    "\\s*",
    "\\b",
    "\\B",
    "[^a]",
    "[^-a]",
    "[^\\s]*",
    "[[^]",
    "(?!\\s)",
    "(?<!\\s)",
    "(?=a)",
    "|",
  ];
  const sources = fc.array(fc.constantFrom(...atoms), { maxLength: 4 }).map((parts) => parts.join(""));
  const texts = fc.array(fc.string({ unit: fc.constantFrom("a", "b", " "), maxLength: 3 }), { maxLength: 4 });
  const holds = (source, lines, end) =>
    assert.deepEqual(
      new Pattern(source).linesIn(lines.map((line) => line + end).join(""), 9),
      lines.flatMap((line, index) => new RegExp(source).test(line) ? [`${index + 1}:${line}`] : []),
    );
  return fc.assert(fc.property(sources, texts, fc.constantFrom("\n", "\r\n"), holds), cases(2_000));
});
