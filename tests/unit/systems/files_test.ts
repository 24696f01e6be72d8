import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { Workbench } from "../../../harness/mod.ts";
import { isOnPath, replaceExecutable } from "../../../scripts/build/placing.ts";
import { PROJECT_ROOT } from "../../../scripts/project.ts";
import { LedgerFile } from "../../../src/ledger/ledger_file.ts";
import { keepPrivate } from "../../../src/settings/private_folder.ts";
import { inUse, replaced } from "./replaced.ts";

Deno.test("on Windows, an install moves a running copy aside, and the next one removes that", async () => {
  await using bench = new Workbench();
  const [path, bin] = [bench.file("bin/claw-acp.exe", "running"), bench.folder("bin")];
  {
    using _rename = replaced(Deno, "renameSync", (real) => (from, to) => {
      const isTaken = to === path && readdirSync(bin).includes("claw-acp.exe");
      return isTaken ? inUse() : real(from, to);
    });
    using _remove = replaced(Deno, "removeSync", () => inUse);
    replaceExecutable(bench.file("staged", "second"), path, "windows");
  }
  assert.deepEqual([Deno.readTextFileSync(path), readdirSync(bin).length], ["second", 2]);
  replaceExecutable(bench.file("staged", "third"), path, "windows");
  assert.throws(() => replaceExecutable(join(bench.root, "missing"), path, "windows"), Deno.errors.NotFound);
  assert.deepEqual([Deno.readTextFileSync(path), readdirSync(bin)], ["third", ["claw-acp.exe"]]);
});

Deno.test("the PATH is read as its system reads it", () => {
  assert.ok(isOnPath("C:\\Users\\Me\\bin", 'C:\\Windows;"c:\\users\\me\\BIN\\"', "windows"));
  assert.ok(isOnPath("/home/me/bin", "/bin:/home/me/bin/", "linux"));
  assert.ok(!isOnPath("/home/me/bin", "/bin:/home/me/BIN", "linux"));
});

Deno.test("on Windows, all windows leave a damaged ledger that one of them holds open", async () => {
  await using bench = new Workbench();
  const warnings = [];
  const open = () =>
    new LedgerFile({ directory: bench.home, busyMs: 100, warn: (text) => warnings.push(text), os: "windows" });
  using first = open(), second = open();
  const damaged = second.use((db) => db.path);
  using _ = replaced(Deno, "renameSync", () => inUse);
  const fresh = first.use((db) => db.path === damaged ? JSON.parse("{") : db.path);
  using later = open();
  assert.equal(fresh, join(bench.home, "ledger-2.sqlite"));
  assert.deepEqual([second, later].map((file) => file.use((db) => db.path)), [fresh, fresh]);
  assert.deepEqual(warnings.map((text) => text.includes(`kept as ${damaged},`)), [true]);
});

Deno.test("on Windows, a ledger directory outside the profile is closed to others, once", async () => {
  await using bench = new Workbench();
  const calls = [];
  const run = (program, args) => program === "whoami" ? "pc\\me S-1-5-21-7-1001\r\n" : String(calls.push(args));
  const outside = bench.folder("ledger");
  assert.throws(() => keepPrivate(outside, bench.home, inUse), /Cannot close the ledger directory/);
  for (const folder of [bench.folder("home/ledger"), outside, outside]) keepPrivate(folder, bench.home, run);
  bench.file("project/theirs.txt", "");
  assert.throws(() => keepPrivate(bench.project, bench.home, run), /holds other files.*new folder/);
  assert.deepEqual(calls, [[
    outside,
    "/inheritance:r",
    "/grant:r",
    "*S-1-5-21-7-1001:(OI)(CI)F",
    "*S-1-5-18:(OI)(CI)F",
  ]]);
});

Deno.test("a checkout has LF on every system", () => {
  assert.match(Deno.readTextFileSync(join(PROJECT_ROOT, ".gitattributes")), /^\* text=auto eol=lf$/m);
});
