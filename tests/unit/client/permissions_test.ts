import assert from "node:assert/strict";
import { join } from "node:path";
import { Workbench } from "../../../harness/mod.ts";
import { kindOf } from "../../../src/agents/plane/request_summary.ts";
import { isHarmlessRead } from "../../../src/client/permissions.ts";
import { has, makeLink, needs } from "../../support/system.ts";

/** A project with links in it. In a call, "/w" stands for its path. */
function linkedProject(): Workbench {
  const bench = new Workbench();
  const key = bench.file("home/key", "");
  const links = { key, out: bench.home, broken: `${key}.new`, loop: "loop", alias: "src", "src/up": bench.home };
  bench.file("project/src/a.ts", "");
  if (!has("symbolic links")) return bench;
  for (const [name, target] of Object.entries(links)) makeLink(target, join(bench.project, name));
  return bench;
}

const glob = (input) => ({ name: "glob", kind: "search", input });

const READS = [
  ["a read in the folder", { name: "read", input: { path: "src/a.ts" } }, true],
  ["a read known by its location", { name: "ReadFile", locations: [{ path: "/w/a.ts" }] }, true],
  ["a search that names no path", { name: "web_search", kind: "search", input: { query: "x" } }, true],
  ["a read of the parent", { name: "read", input: { path: "../a" } }, false],
  ["a read of a sibling with the same prefix", { name: "read", input: { path: "/w2/a" } }, false],
  ["a read in the home folder", { name: "read", input: { path: "~/.ssh/id" } }, false],
  ["a read by URL", { name: "read", input: { path: "file:///etc/passwd" } }, false],
  ["a read with no path", { name: "read", input: {} }, false],
  ["a read whose location disagrees", { name: "read", input: { path: "a" }, locations: [{ path: "/etc/a" }] }, false],
  ["a search outside, under a rarer field", { name: "grep", kind: "search", input: { filepath: "/etc/a" } }, false],
  ["a glob outside the folder", { name: "glob", kind: "search", input: { pattern: "/etc/*" } }, false],
  ["a read through a link that stays inside", { input: { path: "alias/a.ts" } }, true],
  ["a read of a link to the outside", { input: { path: "key" } }, false],
  ["a read through a linked folder", { input: { path: "/w/out/key" } }, false],
  ["a read of a missing file in a linked folder", { input: { path: "out/new/file" } }, false],
  ["a read of a link that leads nowhere yet", { input: { path: "broken" } }, false],
  ["a read of a link to itself", { input: { path: "loop" } }, false],
  ["a read of a linked folder's parent", { input: { path: "out/../home/key" } }, false],
  ["a search of a linked folder", { name: "grep", kind: "search", input: { path: "out" } }, false],
  ["a glob in the folder", glob({ pattern: "src/**/*.{ts,js}" }), true],
  ["a glob through a link", glob({ pattern: "out/*" }), false],
  ["a glob through a link in the folder that it searches", glob({ path: "src", pattern: "up/*" }), false],
  ["a glob with a link in braces", glob({ pattern: "{src,out}/*" }), false],
  ["a command that calls itself a read", { name: "exec", input: { path: "a" } }, false],
  ["a read that carries a command", { name: "read", input: { path: "a", command: "rm a" } }, false],
  ["the command `find`", { name: "find", kind: "execute", title: "find . -delete" }, false],
];
for (const [what, call, harmless] of READS) {
  Deno.test(
    `isHarmlessRead() is ${harmless} for ${what}`,
    /link/.test(what) ? needs("symbolic links") : {},
    async () => {
      await using bench = linkedProject();
      const placed = JSON.parse(JSON.stringify(call), (_, value) => value?.replace?.(/^\/w/, bench.project) ?? value);
      assert.equal(isHarmlessRead({ name: "read", title: "Tool", kind: "read", ...placed }, bench.project), harmless);
    },
  );
}

Deno.test("isHarmlessRead() takes a folder that is itself a link", needs("symbolic links"), async () => {
  await using bench = linkedProject();
  assert.ok(isHarmlessRead({ name: "read", kind: "read", input: { path: "a.ts" } }, join(bench.project, "alias")));
});

Deno.test("isHarmlessRead() approves no file for a caller who may not read", { permissions: { read: false } }, () => {
  const calls = [{ name: "read", input: { path: "a" } }, { name: "grep", input: {} }, { name: "web_search" }];
  const verdicts = calls.map((call) => isHarmlessRead({ kind: "search", ...call }, import.meta.dirname));
  assert.deepEqual(verdicts, [false, false, true]);
});

Deno.test(
  "an always for edits in the working folder does not cover one through a link",
  needs("symbolic links"),
  async () => {
    await using bench = linkedProject();
    const kinds = ["src/new.ts", "key", "broken"].map((path) =>
      kindOf({ kind: "edit", input: { path } }, bench.project)
    );
    assert.deepEqual(kinds.map((kind) => kind.split(" ")[1]), ["in", "outside", "outside"]);
  },
);
