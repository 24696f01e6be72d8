import assert from "node:assert/strict";
import { chatNamed, keyOfPlace, placeOf } from "../../../../src/agents/chat/places.ts";
import { placeName } from "../../../../src/plugin/inbox/protocol.ts";

const KEYS = [
  ["telegram:-100123:topic:7", "agent:a:telegram:group:-100123:topic:7"],
  [" Telegram:-100123", "agent:a:telegram:group:-100123"],
  ["agent:a:telegram:group:-1:topic:2", "agent:a:telegram:group:-1:topic:2"],
  ["discord:55", "agent:a:discord:channel:55"],
  ["agent:a:discord:channel:55:thread:66", "agent:a:discord:channel:55:thread:66"],
];
for (const [name, key] of KEYS) {
  Deno.test(`placeOf() reads ${name}`, () => assert.equal(keyOfPlace(placeOf(name), "a"), key));
}

const CHATS = [
  ["telegram:-100123:topic:7", "telegram -100123 7", false],
  ["telegram:123", "telegram 123", true],
  ["agent:main:telegram:direct:123", "telegram 123", true],
  ["discord:user:5", "discord 5", true],
  ["agent:a:discord:channel:55:thread:66", "discord 66", false],
  ["slack:channel:C1:thread:17.5", "slack c1 17.5", false],
];
for (const [name, place, isDirect] of CHATS) {
  Deno.test(`chatNamed() reads ${name}`, () => {
    const chat = chatNamed(name);
    assert.deepEqual([placeName(chat), chat.isDirect], [place, isDirect]);
  });
}

Deno.test("chatNamed() finds no chat in a shared session's key, or in a label", () => {
  assert.deepEqual(["agent:main:main", "review"].map(chatNamed), [undefined, undefined]);
});
