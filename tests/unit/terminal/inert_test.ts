import assert from "node:assert/strict";
import { inert, inertJson, spelledOut } from "../../../src/terminal/inert.ts";

Deno.test("nothing that a terminal obeys gets through, even in pieces", () => {
  assert.equal(inert("a\x1b[31mb\x1b]52;c;eA==\x07c\rd\x9b2J\te\n"), "abcd2J\te\n");
  assert.equal(["\x1b", "[2J"].map(inert).join(""), "[2J");
  assert.equal(inertJson("\x1b\x9b"), '"\\u001b\\u009b"');
  assert.equal(spelledOut("ls\r\u202erm"), "ls\\u{d}\\u{202e}rm");
});
