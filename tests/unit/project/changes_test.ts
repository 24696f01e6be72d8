import assert from "node:assert/strict";
import * as fc from "fast-check";
import { editOf, textBefore, unifiedDiff } from "../../../src/project/changes.ts";
import { pageOf } from "../../../src/project/pages.ts";
import { cases } from "../fuzz/damage.ts";

const text = fc.array(fc.constantFrom("a\n", "a\n", "a\n", "b\n", "c\r\n", "\n", "d", "\r", "\uFEFF"), {
  maxLength: 40,
})
  .map((parts) => parts.join(""));

Deno.test("any run of edits can be taken back exactly, from what the ledger keeps of them", () => {
  const holds = (first, later) => {
    const texts = [first, ...later];
    const edits = later.map((after, index) => JSON.parse(JSON.stringify(editOf("/f", texts[index], after))));
    assert.equal(textBefore(edits, later.at(-1)), first);
    assert.equal(textBefore(edits, `${later.at(-1)}!`), undefined);
  };
  return fc.assert(fc.property(fc.option(text), fc.array(text, { minLength: 1, maxLength: 4 }), holds), cases(1000));
});

Deno.test("an edit keeps only the lines around each change, and points at the first that changed", () => {
  const lines = Array.from({ length: 100 }, (_, index) => `${index + 1}\n`);
  const { diffs, locations } = editOf("/f", lines.join(""), lines.with(9, "ten\n").toSpliced(79, 1).join(""));
  assert.deepEqual(diffs.map(({ newText }) => newText), ["7\n8\n9\nten\n11\n12\n13\n", "77\n78\n79\n81\n82\n83\n"]);
  assert.deepEqual(locations.map(({ line }) => line), [10, 80]);
});

Deno.test("a file that is rewritten past what a diff can find is still taken back", () => {
  const [before, after] = ["a", "b"].map((mark) =>
    Array.from({ length: 1500 }, (_, index) => `${mark}${index}\n`).join("")
  );
  assert.equal(textBefore([editOf("/f", before, after)], after), before);
});

Deno.test("a diff in which the ledger has masked a secret is not written back", () => {
  const edit = editOf("/f", "key secret\n", "key none\n");
  edit.diffs[0].oldText = "key ***\n";
  assert.equal(textBefore([edit], "key none\n"), undefined);
});

Deno.test("unifiedDiff() numbers a new file as git does", () => {
  assert.equal(unifiedDiff(null, "a\r\nb\r\n"), "@@ -0,0 +1,2 @@\n+a\n+b");
});

const PAGES = [
  ["a whole file without its mark and line ends", "\uFEFFa\r\nb\r\n", {}, "a\nb"],
  ["an empty file", "", {}, "[The file is empty.]"],
  ["a range", "a\nb\nc\n", { line: 2, limit: 1 }, "b\n\n[Lines 2 to 2 of 3. To go on, read from line 3.]"],
  ["the end", "a\nb", { line: 2 }, "b\n\n[Lines 2 to 2 of 2.]"],
];
for (const [what, file, range, page] of PAGES) {
  Deno.test(`pageOf() gives ${what}`, () => assert.equal(pageOf(file, range).text, page));
}

Deno.test("pageOf() ends a page at a whole line, and gets past one that is too long", () => {
  const file = `${"a".repeat(20_000)}\n${"b".repeat(40_000)}\nc\n`;
  assert.match(pageOf(file, {}).text, /^a+\n\n\[Lines 1 to 1 of 3\. To go on, read from line 2\.\]$/);
  assert.match(pageOf(file, { line: 2 }).text, /^b{30000}\n\n\[.*has 40000 characters, and is cut.*from line 3\.\]$/);
  assert.throws(() => pageOf(file, { line: 4 }), /ends at line 3/);
});
