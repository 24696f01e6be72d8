import assert from "node:assert/strict";
import { pluginCheck } from "../../../../src/cli/doctor/checks.ts";
import { Failure } from "../../../../src/common/errors.ts";

const FAULT = new Failure("invalid", "It is missing.", "Install it.");
const FOUND = { protocol: 1, version: "1.2.3", build: "abc", hooks: { prompt: true, longCalls: false } };

Deno.test("a missing plugin fails doctor only where tools are lent", () => {
  const [needed, idle] = [true, false].map((isNeeded) => pluginCheck(undefined, FAULT, isNeeded));
  assert.deepEqual([needed.ok, needed.detail, idle.ok], [false, "It is missing. Install it.", true]);
  assert.match(idle.detail, /^Not installed\..*Install it\.$/);
});

Deno.test("doctor names the plugin's version, and says of each hook whether it works", () => {
  const { ok, detail } = pluginCheck(FOUND, undefined, true);
  assert.ok(ok);
  assert.match(detail, /1\.2\.3, build abc\..*tools works\..*minutes does not work\.$/);
});
