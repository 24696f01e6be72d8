import assert from "node:assert/strict";
import { parseChat } from "../../../src/settings/bridge_flags.ts";

Deno.test("parseChat: the address is all that follows the first colon", () => {
  assert.deepEqual(parseChat(" Telegram:-100:topic:7 "), { channel: "telegram", to: "-100:topic:7" });
  assert.deepEqual(parseChat("slack:#Team"), { channel: "slack", to: "#Team" });
});

Deno.test("parseChat: a value that lacks a part, or has a control character, is refused", () => {
  for (const text of ["telegram", "telegram: ", ":1", "telegram:1\n2"]) {
    assert.throws(() => parseChat(text), { kind: "usage" }, text);
  }
});
