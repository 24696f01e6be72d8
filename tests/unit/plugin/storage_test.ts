import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { Workbench } from "../../../harness/mod.ts";
import { registerStorage } from "../../../src/plugin/storage.ts";

Deno.test("the plugin deletes its own files for an admin, and no others", async () => {
  await using bench = new Workbench();
  const state = bench.folder("state");
  const own = ["guards.json", "inbox.json", "inbox.json.new", "inbox.json.damaged"].map((name) => `claw-acp-${name}`);
  for (const name of [...own, "openclaw.json"]) bench.file(`state/${name}`, "{}");
  const methods = [];
  registerStorage({
    runtime: { state: { resolveStateDir: () => state } },
    registerGatewayMethod: (...method) => methods.push(method),
  });
  const [[name, handle, { scope }]] = methods;
  const replies = [];
  for (const _ of ["present", "absent"]) await handle({ respond: (ok) => replies.push(ok) });
  assert.deepEqual([name, scope, replies], ["claw-acp.forget", "operator.admin", [true, true]]);
  assert.deepEqual(readdirSync(state), ["openclaw.json"]);
});
