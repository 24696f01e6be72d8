import assert from "node:assert/strict";
import { isHarmlessRead } from "../../../src/client/permissions.ts";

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
  ["a command that calls itself a read", { name: "exec", input: { path: "a" } }, false],
  ["a read that carries a command", { name: "read", input: { path: "a", command: "rm a" } }, false],
  ["the command `find`", { name: "find", kind: "execute", title: "find . -delete" }, false],
];
for (const [what, call, harmless] of READS) {
  Deno.test(`isHarmlessRead() is ${harmless} for ${what}`, () => {
    assert.equal(isHarmlessRead({ name: "read", title: "Tool", kind: "read", ...call }, "/w"), harmless);
  });
}
