import assert from "node:assert/strict";
import { join } from "node:path";
import { Workbench } from "../../../harness/mod.ts";
import { withEnding } from "../../../src/agents/config/programs.ts";
import { projectJobs } from "../../../src/cli/project_jobs.ts";
import { isHarmlessRead } from "../../../src/client/permissions.ts";
import { fileFaultOf } from "../../../src/common/errors.ts";
import { Flags } from "../../../src/common/flags.ts";
import { shareOf } from "../../../src/common/windows.ts";
import { Boundary, checkSpelling } from "../../../src/project/boundary.ts";
import { LEDGER_DIR_FLAG, ledgerDirectory } from "../../../src/settings/ledger.ts";
import { exists } from "../../../src/settings/openclaw_home.ts";
import { updateGateways } from "../../../src/settings/stored_gateways.ts";
import { pathsFor } from "../../../src/terminal/screen/mentions.ts";
import { replaced, withVariables } from "./replaced.ts";

const SHARE = "\\\\wsl.localhost\\Ubuntu\\";

Deno.test("a share is known in each of its spellings, and a drive or a device is none", () => {
  for (const path of [`${SHARE}home\\a`, SHARE.slice(0, -1), "\\\\?\\UNC\\wsl.localhost\\Ubuntu\\a"]) {
    assert.equal(shareOf(path), SHARE, path);
  }
  for (const path of ["C:\\a", "\\\\?\\C:\\a", "\\\\.\\pipe\\a", "//a/b"]) assert.equal(shareOf(path), undefined, path);
});

Deno.test("a file on a share that cannot be reached is not taken for absent", () => {
  using _ = replaced(Deno, "statSync", () => () => {
    throw new Deno.errors.NotFound("The network path was not found");
  });
  assert.throws(() => exists(`${SHARE}openclaw.json`), /Cannot look for .*network path was not found/);
  assert.equal(exists("C:\\openclaw.json"), false);
});

Deno.test("a project or a ledger on a mapped share is refused with the cause", async () => {
  await using bench = new Workbench();
  using _ = replaced(Deno, "realPathSync", () => () => `${SHARE}home`);
  assert.throws(() => projectJobs({ lending: {} }, { folder: bench.project }), /network share.*WSL/);
  const flags = new Flags(["--ledger-dir", bench.home], LEDGER_DIR_FLAG, "");
  assert.throws(() => ledgerDirectory(flags), /network share.*--ledger-dir/);
  assert.match(fileFaultOf(new Error(`Requires all access to "${SHARE}a", run again`)), /network share/);
});

Deno.test("on Windows, a command that is given without its ending is the file that can be started", async () => {
  await using bench = new Workbench();
  using _ = withVariables({ PATHEXT: ".EXE;.CMD" });
  const [script, cmd] = [bench.file("bin/agent", ""), bench.file("bin/agent.cmd", "")];
  assert.deepEqual([withEnding(script, "windows"), withEnding(cmd, "windows")], [cmd, cmd]);
  assert.equal(withEnding(script, "linux"), script);
});

Deno.test("on Windows, a mention completes after a backslash", async () => {
  await using bench = new Workbench();
  bench.file("project/src/main.ts", "");
  const offered = await pathsFor("src\\", bench.project, new AbortController().signal, "windows");
  assert.deepEqual(offered.map(({ value }) => value), ["@src/main.ts"]);
});

Deno.test("a path from a drive's current folder is refused as that", () => {
  assert.throws(() => checkSpelling("D:x", "C:\\project"), /names a drive on Windows, but no folder/);
});

Deno.test("a Windows agent's path elsewhere is no harmless read", async () => {
  await using bench = new Workbench();
  const isHarmless = (path) => isHarmlessRead({ name: "read", kind: "read", input: { path } }, bench.project);
  assert.deepEqual(["C:\\Users\\a", "c:/a", "Q:a", "..\\..\\a", "\\a", "src/a"].filter(isHarmless), ["src/a"]);
});

Deno.test("the guards hold for each spelling that macOS takes for the same name", async () => {
  await using bench = new Workbench();
  const boundary = new Boundary([bench.project], [bench.project], [join(bench.project, "state")]);
  const isSensitive = (way) => boundary.resolve(join(bench.project, way), bench.project, way.split("/")).isSensitive;
  const ways = [".GIT/config", ".Env", "STATE/login.json", "ſtate/login.json", "other/a"];
  assert.deepEqual(ways.filter((way) => !isSensitive(way)), ["other/a"]);

  using _ = withVariables({ XDG_CONFIG_HOME: join(bench.home, "config") });
  const store = () => updateGateways(join(bench.home, "CONFIG"), ({ local }) => local.a = true);
  assert.throws(store, /could not protect the stored address/);
});
