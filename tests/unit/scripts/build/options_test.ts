import assert from "node:assert/strict";
import { buildOptions } from "../../../../scripts/build/options.ts";

const BAD_BUILDS = [
  ["--lock-to wss://a.test", /go together/],
  ["--lock-to ws://a.test --ledger-dir /l", /plain text/],
  ["--lock-to wss://a.test --ledger-dir /a,b", /has a comma/],
  ["--lock-to wss://a.test?key=k --ledger-dir /l", /has a query/],
  ["--lock-to wss://a.test --ledger-dir l --target x86_64-pc-windows-msvc", /absolute path/],
];
for (const [line, message] of BAD_BUILDS) {
  Deno.test(`deno task build refuses ${line}`, () => assert.throws(() => buildOptions(line.split(" ")), message));
}
