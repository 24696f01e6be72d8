import assert from "node:assert/strict";
import { nameIn } from "../../../../src/bridge/threads/renaming.ts";

Deno.test("nameIn() makes one line of a title, and refuses one that is empty or too long", () => {
  assert.equal(nameIn(" Plan\r\n\x1bB "), "Plan B");
  assert.equal(nameIn("x".repeat(512)).length, 512);
  assert.throws(() => nameIn(" \n"), /empty/);
  assert.throws(() => nameIn("x".repeat(513)), /limit is 512/);
});
