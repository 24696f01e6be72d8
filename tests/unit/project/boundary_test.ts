import assert from "node:assert/strict";
import { join } from "node:path";
import * as fc from "fast-check";
import { Failure } from "../../../src/common/errors.ts";
import { Disk } from "../../../src/project/disk.ts";
import { checkSpelling } from "../../../src/project/boundary.ts";
import { makeProject, refusal } from "../../support/project.ts";
import { cases, oddText } from "../fuzz/damage.ts";
import { has, IS_WINDOWS, needs } from "../../support/system.ts";

const FILES = {
  "src/a.ts": "inside",
  ".env": "HIDDEN",
  ".git/config": "HIDDEN",
  "../project-2/b.ts": "OUTSIDE",
  "../outside/back": { link: "../project/src/a.ts" },
  out: { link: "../outside" },
  leak: { link: "../outside/secret.txt" },
  dangling: { link: "../outside/new.txt" },
  loop: { link: "loop" },
  source: { link: "src" },
  settings: { link: ".env" },
  meta: { link: ".git" },
};

const REFUSED = [
  ["../outside/secret.txt", /outside the project/],
  ["../project-2/b.ts", /outside the project/],
  ["src/a.ts/b", /a\.ts is not a folder/],
  ["~/a", /not expanded/],
  ["a\0b", /no file's name can have/],
  ["file:a.ts", /is a URL/],
  ["n".repeat(300), /too long/],
  ...IS_WINDOWS
    ? [["C:\\src\\a.ts", /outside the project/], ["..\\outside\\secret.txt", /outside the project/]]
    : [["C:\\src\\a.ts", /Windows path/], ["src\\a.ts", /backslash/]],
];

const REFUSED_LINKS = [
  ["leak", /through a symbolic link/],
  ["out", /through a symbolic link/],
  ["out/new/deep.txt", /through a symbolic link/],
  ["dangling", /leads nowhere/],
  ["dangling/a", /leads nowhere/],
  ["loop", /leads nowhere/],
];

async function assertAllRefuse(disk, refused) {
  for (const [path, reason] of refused) {
    await assert.rejects(disk.locate(path), refusal(reason));
    await assert.rejects(disk.read(path), refusal(reason));
    await assert.rejects(disk.write(path, null, "x"), refusal(reason));
    await assert.rejects(disk.write(path, "OUTSIDE", null), refusal(reason));
    await assert.rejects(disk.makeFolderFor(path), refusal(reason));
    await assert.rejects(disk.list({ path }), refusal(reason));
    await assert.rejects(disk.search({ path, pattern: "." }), refusal(reason));
  }
}

Deno.test("every method refuses a path that is not the project's", async () => {
  using project = makeProject(FILES);
  const outside = project.names("../outside");
  await assertAllRefuse(project.disk, REFUSED);
  assert.deepEqual(project.names("../outside"), outside);
});

Deno.test("every method refuses a link that leads out, or nowhere", needs("symbolic links"), async () => {
  using project = makeProject(FILES);
  const { disk } = project;
  await assertAllRefuse(disk, REFUSED_LINKS);
  await assert.rejects(disk.write("out/back", "inside", null), refusal(/through a symbolic link/));
  assert.deepEqual(project.names("../outside"), ["back", "secret.txt"]);
});

Deno.test("locate() spells a path as its folder was given", async () => {
  using project = makeProject({ ...FILES, "../given": { link: "project" } });
  const [given, further] = [has("symbolic links") ? project.at("../given") : project.root, project.at("../project-2")];
  const disk = new Disk({ folders: [given, further], guarded: [] });
  for (const written of ["src/a.ts", "./src//x/../a.ts", `${given}/src/a.ts`, project.at("src/a.ts")]) {
    assert.deepEqual(await disk.locate(written), {
      path: join(given, "src/a.ts"),
      name: "src/a.ts",
      isSensitive: false,
    });
  }
  assert.equal((await disk.locate("")).name, ".");
  assert.equal((await disk.locate("..new/a")).name, "..new/a");
  assert.equal((await disk.locate("../project-2/b.ts")).name, join(further, "b.ts"));
});

Deno.test("a path is sensitive by its name, by its target, or by being guarded", needs("symbolic links"), async () => {
  using project = makeProject({ ...FILES, "state/ledger.db": "HIDDEN", "state-2/a": "", db: { link: "state" } });
  const disk = new Disk({ folders: [project.root], guarded: [project.at("db"), project.at("src/token")] });
  for (const path of [".env", "settings", "meta/hooks/new", "state/ledger.db", "db/new", "source/token", "STATE/a"]) {
    assert.equal((await disk.locate(path)).isSensitive, true, path);
  }
  for (const path of [".", "src", "state-2/a"]) assert.equal((await disk.locate(path)).isSensitive, false, path);
  for (const path of [".", "db", "settings", "state/ledger.db"]) {
    assert.deepEqual((await disk.search({ path, pattern: "HIDDEN" })).lines, [], path);
  }
});

Deno.test("a project that lies within a sensitive folder is not sensitive for that", async () => {
  using project = makeProject({ ".openclaw/workspace/a.md": "" });
  const disk = new Disk({ folders: [project.at(".openclaw/workspace")], guarded: [] });
  assert.equal((await disk.locate("a.md")).isSensitive, false);
});

Deno.test("a project's folder that has gone is not made again", async () => {
  using project = makeProject();
  Deno.removeSync(project.root);
  await assert.rejects(project.disk.write("a", null, ""), refusal(/is gone/));
});

Deno.test("on Windows, streams, devices and names that it would shorten are refused", () => {
  for (const path of ["a.txt:hidden", "src\\NUL", "con.txt", ".git.\\config", "a ", "C:a", "\\\\?\\C:\\a", "COM1"]) {
    assert.throws(() => checkSpelling(path, "C:\\work"), refusal(/on Windows/), path);
  }
  for (const path of ["C:\\work\\a.ts", "c:/work", "..\\a", ".", "console.ts"]) checkSpelling(path, "C:\\work");
});

Deno.test("no path reads or changes what is outside, or reads a secret unannounced", async () => {
  using project = makeProject(FILES);
  const { disk } = project;
  const known = ["..", ".", "project", "outside", "secret.txt", "src", "a.ts", "config", "back", "new"];
  const name = fc.oneof({ weight: 8, arbitrary: fc.constantFrom(...known, ...project.names()) }, oddText);
  const paths = fc.tuple(fc.constantFrom("./", `${project.root}/`), fc.array(name, { maxLength: 4 }))
    .map(([start, names]) => start + names.join("/"));
  const outside = () => [project.names(".."), project.names("../outside"), project.text("../outside/secret.txt")];
  const [untouched, seen] = [outside(), new Set()];
  const orRefused = (call) => call.catch((error) => assert.ok(error instanceof Failure && error.remedy, error));

  const holds = async (path) => {
    const located = await orRefused(disk.locate(path));
    if (located) assert.deepEqual(await disk.locate(located.path), located);
    const text = (await orRefused(disk.read(path)))?.text;
    seen.add(located ? text : "refused");
    if (text === "HIDDEN") assert.ok(located.isSensitive);
    assert.deepEqual((await orRefused(disk.search({ path, pattern: "OUTSIDE|HIDDEN" })))?.lines ?? [], []);
    await orRefused(disk.write(path, "OUTSIDE", "changed"));
    await orRefused(disk.makeFolderFor(path));
    await orRefused(disk.write(path, null, "new").then(() => disk.write(path, "new", null)));
    assert.deepEqual(outside(), untouched);
  };
  await fc.assert(fc.asyncProperty(paths, holds), cases(200));
  for (const outcome of ["refused", undefined, "HIDDEN"]) assert.ok(seen.has(outcome), outcome);
});
