import assert from "node:assert/strict";
import { join } from "node:path";
import { sandboxCheck } from "../../../src/cli/doctor/checks.ts";
import { IMPORTING, probeSandbox } from "../../../src/sandbox/probes.ts";
import { Workbench } from "../../../harness/mod.ts";

Deno.test("the probes fail where there is no sandbox", async () => {
  await using bench = new Workbench();
  const probes = await probeSandbox({}, join(bench.root, "x"), Deno.execPath());
  assert.deepEqual(probes.filter(({ denied }) => denied), []);
  for (const compiled of [false, true]) {
    const { ok, detail } = sandboxCheck({}, probes, compiled);
    assert.equal(ok, false);
    assert.match(detail, /did not stop: reading other files, importing other files, writing other files, other ports/);
  }
});

Deno.test("an import that gets through is stated in the compiled form, and fails the check in any other", () => {
  const probes = (denied) => [
    { what: "other ports", granted: false, denied: true },
    { what: IMPORTING, granted: false, denied },
  ];
  const { ok, detail } = sandboxCheck({}, probes(false), true);
  assert.equal(ok, true);
  assert.match(detail, /^Tried and denied: other ports\. Not stopped: .* any of your files with import\(\)/);
  assert.equal(sandboxCheck({}, probes(false), false).ok, false);
  assert.equal(sandboxCheck({}, probes(true), true).detail, "Tried and denied: other ports, importing other files.");
});
