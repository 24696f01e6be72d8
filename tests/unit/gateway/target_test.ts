import assert from "node:assert/strict";
import { maskSecrets } from "../../../src/common/errors.ts";
import { secretsOf } from "../../../src/gateway/target.ts";

const VALUES = [
  { name: "x-team", value: "platform", isSecret: false },
  { name: "x-team", value: "Data Science", isSecret: false },
  { name: "region", value: "eu-west-1", isSecret: false },
  { name: "accept", value: "application/json", isSecret: false },
  { name: "x-api-key", value: "platform", isSecret: true },
  { name: "password", value: "sesame", isSecret: true },
  { name: "x-edge", value: "hunter2", isSecret: true },
  { name: "x-edge", value: "482913", isSecret: true },
  { name: "x-edge", value: "qWeRtYuI", isSecret: true },
  { name: "x-edge", value: "kqzvhwpxmrtnbdlsjfgc", isSecret: true },
  { name: "x-edge", value: "correct-horse-battery-staple", isSecret: true },
];
for (const { name, value, isSecret } of VALUES) {
  Deno.test(`${name}: ${value} is ${isSecret ? "a" : "no"} secret, as a header and in a query`, () => {
    const url = "wss://gateway.test/";
    for (
      const target of [{ url, headers: { [name]: value } }, { url: `${url}?${new URLSearchParams({ [name]: value })}` }]
    ) {
      assert.equal(maskSecrets(value, secretsOf(target)), isSecret ? "***" : value);
    }
  });
}

Deno.test("a key within a header or alone in a query is masked without the words around it", () => {
  const headers = { cookie: "visitor=9f8a7c6e; theme=bright", "x-client": "build 7d1e44b0 platform" };
  const secrets = secretsOf({ url: "wss://gateway.test/?c0ffee42", headers });
  assert.equal(maskSecrets("9f8a7c6e 7d1e44b0 c0ffee42 visitor platform", secrets), "*** *** *** visitor platform");
});
