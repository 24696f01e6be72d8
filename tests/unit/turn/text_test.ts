import assert from "node:assert/strict";
import { continuationOf } from "../../../src/turn/text.ts";

/** A rule, what was shown, the text, and what it adds. */
const CASES: [string, string, string, string | undefined][] = [
  ["extends an exact prefix", "a", "a b\n", " b\n"],
  ["adds nothing for a start", "a  b c", " a b", ""],
  ["knows another message", "a b", "a c", undefined],
  ["disregards indentation", "first()", "    first()\n    second()", "\n    second()"],
  ["disregards a missing space", "ab", "a b c", " c"],
  ["does not repeat the space at the joint", " a\r\n", "a\n  b", "  b"],
  ["does not add a space after a line break", "a\n", "a b", "b"],
  ["reads a mask as any stretch", "Use *** now", "Use open sesame now. Bye", ". Bye"],
  ["adds nothing for a start that ends in the secret", "Use *** now", "Use hun", ""],
  ["ends a last mask with its word", "Use ***", "Use hunter2 now", " now"],
  ["does not end a secret at its own dot", "Use ***.", "Use a.b.c. Bye", " Bye"],
  ["reads a mask in bold", "Use ******* now", "Use **hunter2** now!", "!"],
  ["reads stars in both as Markdown", "A ***b*** c", "A ***d*** c", undefined],
  ["does not let opening stars swallow another message", "***Note*** this", "Something else entirely", undefined],
];

for (const [rule, shown, text, rest] of CASES) {
  Deno.test(`continuationOf() ${rule}`, () => assert.equal(continuationOf(shown, text), rest));
}

Deno.test("continuationOf() reads megabytes with many masks", () => {
  assert.equal(continuationOf("a *** b\n".repeat(100_000), `${"a secret  b\n".repeat(100_000)}end`), "end");
});
