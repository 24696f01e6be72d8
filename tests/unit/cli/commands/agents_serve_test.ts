import assert from "node:assert/strict";
import { command } from "../../../../src/cli/commands/agents_serve.ts";
import { Flags } from "../../../../src/common/flags.ts";
import { LOCK_GLOBAL } from "../../../../src/sandbox/lock.ts";
import { replaceEnvironment } from "../../../support/environment.ts";
import { Workbench } from "../../../../harness/mod.ts";

Deno.test("the server's sandbox adds only subprocesses and reading the roots", async () => {
  await using bench = new Workbench();
  const path = bench.file("agents.json5", '{ acp: { workspaceRoots: ["project"] } }');
  const state = bench.folder("state");
  const flags = new Flags(["--config", path, "--url", "ws://127.0.0.1:9", "--ledger-dir", state], command.flags, "");
  using _ = replaceEnvironment({ HOME: bench.home });
  const [{ grants }] = await command.plan(flags);
  assert.deepEqual(grants, { net: ["127.0.0.1:9"], read: [state, bench.project], write: [state], subprocesses: true });

  globalThis[LOCK_GLOBAL] = { url: "ws://127.0.0.1:9", ledgerDir: state };
  await assert.rejects(command.plan(flags), /This build is locked/).finally(() => delete globalThis[LOCK_GLOBAL]);
});
