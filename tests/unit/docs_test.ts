/** Whatever the manual points to exists. */
import assert from "node:assert/strict";
import { existsSync, globSync } from "node:fs";
import { dirname, join } from "node:path";
import { PROJECT_ROOT } from "../../scripts/project.ts";

const find = (...patterns) => globSync(patterns, { cwd: PROJECT_ROOT });
const read = (path) => Deno.readTextFileSync(join(PROJECT_ROOT, path));
const prose = (page) => read(page).replace(/^```[^]*?^```/gm, "");
const captures = (text, pattern) => [...text.matchAll(pattern)].map(([, captured]) => captured);

const PAGES = find("*.md", "docs/*.md");

/** As GitHub names a heading. */
const anchorOf = (heading) => heading.toLowerCase().replace(/[^\p{L}\p{N}_ -]/gu, "").replaceAll(" ", "-");

/** `target` is a path from the project's root, with or without an anchor. */
function resolves(target) {
  const [path, anchor] = target.split("#");
  if (!existsSync(join(PROJECT_ROOT, path))) return false;
  return !anchor || captures(prose(path), /^#+ (.+)$/gm).map(anchorOf).includes(anchor);
}

function linksOf(page) {
  return captures(prose(page), /\]\((?!https?:)([^)]+)\)/g)
    .map((link) => link.startsWith("#") ? page + link : join(dirname(page), link));
}

function assertResolve(files, targetsOf) {
  const pointers = files.flatMap((file) => targetsOf(file).map((target) => ({ file, target })));
  assert.ok(pointers.length > 0);
  assert.deepEqual(pointers.filter(({ target }) => !resolves(target)), []);
}

Deno.test("each link of the manual leads to a file, and to a heading if it names one", () => {
  assertResolve(PAGES, linksOf);
});

Deno.test("the README links to every page", () => {
  const linked = linksOf("README.md");
  assert.deepEqual(find("docs/*.md").filter((page) => !linked.includes(page)), []);
});

Deno.test("each source file that the developers' page names exists", () => {
  assertResolve(
    ["docs/development.md"],
    (page) => captures(prose(page), /`(\w+\/[\w/]+\.ts)`/g).map((p) => `src/${p}`),
  );
});
