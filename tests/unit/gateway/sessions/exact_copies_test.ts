import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { exactCopyOf } from "../../../../src/gateway/sessions/exact_copies.ts";

function copyOf(text, escaped = text) {
  const copy = exactCopyOf({ name: "/a.js", text }, escaped);
  return copy && { text: Buffer.from(copy.content, "base64").toString(), warning: copy.warning };
}

const MASKED = [
  "token: secret.optional(),",
  "apiKey: config.apiKey",
  "const KEY = load();",
  '{"password": "hunter2"}',
  "client_secret:\n  from-vault",
  "curl --api-key $X",
  "postgres://app:pw@db/shop",
  "const k = 'sk-abcdefghijklmnop0123456789';",
  "-----BEGIN PRIVATE KEY-----\nabc\n-----END PRIVATE KEY-----",
];
for (const text of MASKED) {
  Deno.test(`a file with ${JSON.stringify(text)} is copied whole`, () => {
    const copy = copyOf(`// é\n${text}\n`);
    assert.deepEqual([copy.text.endsWith(`\n\n// é\n${text}\n`), copy.warning], [true, undefined]);
  });
}

Deno.test("ordinary code is not sent twice", () => {
  assert.equal(copyOf("for (const token of tokens) <Row key={token.id} />;\nreturn a - b;"), undefined);
});

Deno.test("a line that was escaped in the message is copied", () => {
  assert.match(copyOf("GET /status\n", "GET \u2060/status\n").text, /GET \/status\n$/);
});

const FILLER = "let a = 1;\n".repeat(3000);

Deno.test("of a long file, only the lines in doubt are copied, by number", () => {
  const { text } = copyOf(`${FILLER}secret:\n  one\n${FILLER}token: two\n`);
  assert.deepEqual(text.split("\n").slice(2), ["3001: secret:", "3002:   one", "6003: token: two"]);
});

Deno.test("the user is told of a line that neither way keeps", () => {
  assert.match(copyOf("a\n<File token={x} secret: 1 />").warning, /may not see \/a\.js, line 2, as written/);
  const { text, warning } = copyOf("password: abcdefgh\n".repeat(5000));
  assert.ok(text.length < 60_000);
  assert.match(warning, /may not see \d+ lines of \/a\.js, from line \d+,/);
});
