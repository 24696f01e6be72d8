import assert from "node:assert/strict";
import * as fc from "fast-check";
import { listing } from "../../../src/project/listing.ts";
import { cases } from "../fuzz/damage.ts";

const listingOf = (ways) => listing({ ways: ways.toSorted(), prefix: "" });
const many = (count, start) => Array.from({ length: count }, (_, index) => `${start}${index}`);

Deno.test("a cut listing shows the rest of the project beside a crowded folder", () => {
  const { lines, isCut, note } = listingOf([...many(5_000, "assets/"), "README.md", "src/a/b/c/main.ts"]);
  assert.ok(isCut);
  assert.match(note, /5002 files/);
  assert.deepEqual(lines.filter((line) => !/^assets\/\d/.test(line)), [
    "README.md",
    "assets/ (4503 more files)",
    "src/a/b/c/main.ts",
  ]);
});

Deno.test("a listing keeps to its limits, and counts each file once", () => {
  const folder = fc.array(fc.constantFrom("a/", "b/", "a-b/", `${"long".repeat(50)}/`), { maxLength: 5 });
  const trees = fc.array(fc.tuple(folder, fc.nat(700), fc.constantFrom("", "/f")), { maxLength: 5 });
  const holds = (groups) => {
    const ways = groups.flatMap(([names, count, end], at) =>
      many(count, `${names.join("")}${at}-`).map((w) => w + end)
    );
    const { lines, isCut } = listingOf(ways);
    assert.ok(lines.length <= 500 && lines.join("\n").length <= 50_000);
    assert.equal(lines.reduce((sum, line) => sum + Number(line.match(/\((\d+)/)?.[1] ?? 1), 0), ways.length);
    if (!isCut) assert.deepEqual(lines, ways.toSorted());
  };
  return fc.assert(fc.property(trees, holds), cases(100));
});
