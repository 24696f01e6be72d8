import assert from "node:assert/strict";
import { isAbsoluteAnywhere, sameFolder } from "../../../src/common/paths.ts";

const PAIRS = [
  ["/a/b", "/a//b/./", true],
  ["/a/b", "/a/c/../b", true],
  ["/caf\u00e9", "/cafe\u0301", true],
  ["C:\\Work\\shop", "c:/work/Shop/", true],
  ["\\\\?\\C:\\shop", "C:\\shop", true],
  ["\\\\nas\\shop", "\\\\NAS\\shop\\", true],
  ["/a/b", "/a/B", false],
  ["/a/b", "/a/b\\", false],
  ["C:\\shop", "D:\\shop", false],
];
for (const [first, second, isSame] of PAIRS) {
  Deno.test(`sameFolder() of ${first} and ${second} is ${isSame}`, () =>
    assert.equal(sameFolder(first, second), isSame));
}

Deno.test("isAbsoluteAnywhere() knows each system's syntax", () => {
  const paths = ["/a", "C:\\a", "c:/a", "\\\\nas\\a", "a", "C:a", "~/a", ""];
  assert.deepEqual(paths.filter(isAbsoluteAnywhere), paths.slice(0, 4));
});
