import assert from "node:assert/strict";
import { join } from "node:path";
import { sandboxCheck } from "../../../src/cli/doctor/checks.ts";
import { probeSandbox } from "../../../src/sandbox/probes.ts";
import { Workbench } from "../../../harness/mod.ts";

Deno.test("the probes fail where there is no sandbox", async () => {
  await using bench = new Workbench();
  const checkWith = async (grants) =>
    sandboxCheck(grants, await probeSandbox(grants, join(bench.root, "x"), Deno.execPath()));
  const { ok, detail } = await checkWith({});
  assert.equal(ok, false);
  assert.match(detail, /did not stop: reading other files, writing other files, other ports, subprocesses, the env/);
});
