import assert from "node:assert/strict";
import { resolve } from "node:path";
import { buildOptions } from "../../../../scripts/build/options.ts";
import { runtimeFlags } from "../../../../scripts/build/runtime_flags.ts";
import { IS_WINDOWS } from "../../../support/system.ts";

const OTHER_SYSTEM = IS_WINDOWS ? "x86_64-unknown-linux-gnu" : "x86_64-pc-windows-msvc";

const BAD_BUILDS = [
  ["--lock-to wss://a.test", /go together/],
  ["--lock-to ws://a.test --ledger-dir /l", /plain text/],
  ["--lock-to wss://a.test --ledger-dir /a,b", /has a comma/],
  ["--lock-to wss://a.test?key=k --ledger-dir /l", /has a query/],
  [`--lock-to wss://a.test --ledger-dir l --target ${OTHER_SYSTEM}`, /absolute path/],
  ["--local-dir /p", /for a locked build/],
  ["--lock-to wss://a.test --ledger-dir /l --local-dir /a,b", /--local-dir has a comma/],
  ["--lock-to wss://a.test --ledger-dir /p/l --local-dir /p", /overlaps/],
  ["--lock-to wss://a.test --ledger-dir /l --local-dir /l/p", /overlaps/],
];
for (const [line, message] of BAD_BUILDS) {
  Deno.test(`deno task build refuses ${line}`, () => assert.throws(() => buildOptions(line.split(" ")), message));
}

Deno.test("--local-dir lets a locked build read and write that folder, and start nothing", () => {
  const { lock } = buildOptions("--lock-to wss://a.test --ledger-dir /l --local-dir /p".split(" "));
  assert.equal(lock.localDir, resolve("/p"));
  const granted = runtimeFlags("compiled", lock).filter((flag) => /^--allow-(read|write|run)/.test(flag));
  const both = `${resolve("/l")},${resolve("/p")}`;
  assert.deepEqual(granted, [`--allow-read=${both}`, `--allow-write=${both}`]);
});
