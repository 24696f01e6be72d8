import { createPatch } from "diff";
import * as fc from "fast-check";
import assert from "node:assert/strict";
import { changesOfPatchEnvelope, hunksOfUnifiedDiff, lineOfChange } from "../../../../src/gateway/tools/patches.ts";

const FUZZ = { seed: 7, numRuns: 300 };

/** Lines that look like the syntax of one format or the other. */
const line = fc.constantFrom("a", "b", "", " c", "-- x", "++ y", "@@ z", "\\ w", "*** End Patch", "😀");
const lines = fc.array(line, { maxLength: 30 });
const joined = (each) => each.map((text) => `${text}\n`).join("");

Deno.test("the hunks of a unified diff turn the old text into the new, and name the first changed line", () => {
  const file = fc.tuple(lines, fc.constantFrom("", "end")).map(([each, last]) => joined(each) + last);
  const holds = (before, after) => {
    const hunks = hunksOfUnifiedDiff(createPatch("f", before, after, "", "", { context: 100 }));
    assert.deepEqual(hunks.map((hunk) => [hunk.oldText, hunk.newText]), before === after ? [] : [[before, after]]);
    const [old, now] = [before, after].map((text) => [...text.match(/.*\n|.+/g) ?? [], null]);
    if (hunks[0]) assert.equal(hunks[0].line, now.findIndex((text, index) => text !== old[index]) + 1);
  };
  return fc.assert(fc.property(file, file, holds), FUZZ);
});

Deno.test("a unified diff gives each of its hunks, with the line in the new file", () => {
  assert.deepEqual(hunksOfUnifiedDiff("--- f\n+++ f\n@@ -1 +1,2 @@\n a\n+b\n@@ -9,2 +10 @@\n x\r\n-y\r\n"), [
    { oldText: "a\n", newText: "a\nb\n", line: 2 },
    { oldText: "x\r\ny\r\n", newText: "x\r\n", line: 11 },
  ]);
});

Deno.test("a unified diff that was cut short gives nothing", () => {
  assert.deepEqual(hunksOfUnifiedDiff("--- f\n+++ f\n@@ -1,3 +1,3 @@\n a\n-b\n…(truncated)…"), []);
});

Deno.test("an envelope gives back the lines that went into it, with either line ending", () => {
  const hunk = fc.array(fc.tuple(fc.constantFrom(" ", "-", "+"), line), { minLength: 1 });
  const holds = (hunks, newline) => {
    const body = hunks.flatMap((signed) => ["@@", ...signed.map((pair) => pair.join(""))]);
    const input = ["*** Begin Patch", "*** Update File: f", ...body, "*** End Patch", ""].join(newline);
    const without = (sign, signed) => joined(signed.filter(([each]) => each !== sign).map(([, text]) => text));
    const expected = hunks.map((signed) => ({ oldText: without("+", signed), newText: without("-", signed) }));
    assert.deepEqual(changesOfPatchEnvelope(input), [{ action: "update", path: "f", hunks: expected }]);
  };
  return fc.assert(fc.property(fc.array(hunk, { maxLength: 4 }), fc.constantFrom("\n", "\r\n"), holds), FUZZ);
});

const ADDED = { action: "add", path: "a", hunks: [{ oldText: "", newText: "x\n" }] };
const ENVELOPES = [
  ["no patch", "hello", []],
  ["a here-document", "<<EOF\n*** Begin Patch\n*** Add File: a\n+x\n*** End Patch\nEOF", [ADDED]],
  ["blank lines between files", "*** Add File: a\n+x\n\n*** Delete File: b\n", [
    ADDED,
    { action: "delete", path: "b", hunks: [] },
  ]],
  ["a move", "*** Update File: a\n*** Move to: b\n@@ f()\n x\n\n-y\n*** End of File", [
    { action: "update", path: "a", movedTo: "b", hunks: [{ oldText: "x\n\ny\n", newText: "x\n\n" }] },
  ]],
];
for (const [rule, input, changes] of ENVELOPES) {
  Deno.test(`changesOfPatchEnvelope() reads ${rule}`, () => assert.deepEqual(changesOfPatchEnvelope(input), changes));
}

const LINES = [
  ["after its context", "a\nb\nc\n", "b\nx\n", "b\nc\n", 3],
  ["in a file with a BOM, CRLF and no last line end", "\uFEFFa\r\nb", "a\nx\n", "a\nb\n", 2],
  ["of a removal", "a\nc\n", "a\nb\nc\n", "a\nc\n", 2],
  ["among whole lines only", "ab\nb\n", "x\n", "b\n", 2],
  ["nowhere if the text is there twice", "b\nb\n", "x\n", "b\n", undefined],
  ["nowhere if the file has changed again", "c\n", "x\n", "b\n", undefined],
  ["nowhere if no text is left", "a\n", "x\n", "", undefined],
];
for (const [rule, file, oldText, newText, line] of LINES) {
  Deno.test(`lineOfChange() finds the line ${rule}`, () =>
    assert.equal(lineOfChange(file, { oldText, newText }), line));
}
