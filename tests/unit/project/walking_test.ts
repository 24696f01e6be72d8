import assert from "node:assert/strict";
import { join } from "node:path";
import * as fc from "fast-check";
import { runOrThrow } from "../../../harness/run.ts";
import { makeProject, refusal } from "../../support/project.ts";
import { cases } from "../fuzz/damage.ts";
import { IS_WINDOWS, needs } from "../../support/system.ts";

const empty = (names) => Object.fromEntries(names.map((name) => [name, ""]));
const listed = async ({ disk }, path = ".", glob) => (await disk.list({ path, glob })).lines;
const git = ({ root }, ...args) =>
  runOrThrow(["git", ...args], { cwd: root, clearEnv: true, env: { PATH: Deno.env.get("PATH"), HOME: root } });

Deno.test("list() agrees with git under any rules, from the top and from a subfolder", needs("git"), async () => {
  const folders = ["", "a/", "a/b/", "a/b/c/", "a/[x] y/", "a/[x] y/b/", "b/", "a-b/"];
  using project = makeProject(empty(folders.flatMap((at) => ["f.log", "F.LOG", "#k", "é.ts"].map((f) => at + f))));
  await git(project, "init", "--quiet");
  Deno.mkdirSync(project.at(".git/info"), { recursive: true });
  const places = [".git/info/exclude", ".gitignore", "a/.gitignore", "a/b/.gitignore"];
  const patterns = [
    "*.log",
    "b",
    "b/",
    "/b",
    "a/b",
    "b/*",
    "**/c",
    "[Ff].l?g",
    "[a-f].*",
    "b/**/*",
    "a*/*/",
    "\\[x] y",
    "*",
    "*/",
    "a/**",
    "\\#k",
    "#k",
    "* y/",
    "é.ts ",
    "",
  ];
  const rule = fc.tuple(fc.constantFrom("", "", "!"), fc.constantFrom(...patterns)).map((parts) => parts.join(""));
  const file = fc.tuple(fc.constantFrom("", "\ufeff"), fc.array(rule, { maxLength: 3 }), fc.constantFrom("\n", "\r\n"))
    .map(([mark, rules, end]) => mark + rules.join(end));

  const holds = async (texts) => {
    places.forEach((place, index) => Deno.writeTextFileSync(project.at(place), texts[index]));
    const byGit = (await git(project, "ls-files", "-z", "--others", "--exclude-standard")).split("\0").slice(0, -1);
    assert.deepEqual(await listed(project), byGit);
    const beneath = byGit.filter((name) => name.startsWith("a/b/"));
    if (beneath.length > 0) assert.deepEqual(await listed(project, "a/b"), beneath);
  };
  const examples = [[["", "b/\n* y/\n*.log", "!b/\n!* y/", ""]]];
  await fc.assert(fc.asyncProperty(fc.tuple(...places.map(() => file)), holds), { ...cases(40), examples });
});

Deno.test("list() enters an ignored folder, or gives an ignored file, that is named", async () => {
  using project = makeProject({ ".gitignore": "deps\ndist\nout/*", ...empty(["deps/x/dist/a", "out/b"]) });
  assert.deepEqual(await listed(project), [".gitignore"]);
  assert.deepEqual(await listed(project, "deps/x"), ["deps/x/dist/a"]);
  assert.deepEqual(await listed(project, "out"), ["out/b"]);
  assert.deepEqual(await listed(project, "out/b"), ["out/b"]);
  await assert.rejects(listed(project, "none"), refusal(/does not exist/));
});

Deno.test("list() leaves out .git and links, and takes no rules through a link", needs("symbolic links"), async () => {
  using project = makeProject({
    ...empty(["sub/.git", "sub/a.log", "b.log", "secret.txt"]),
    ".gitignore": "*.log",
    "../outside/exclude": "secret.txt",
    ".git/info": { link: "../../outside" },
    out: { link: "../outside" },
    alias: { link: "sub" },
  });
  assert.deepEqual(await listed(project), [".gitignore", "secret.txt", "sub/a.log"]);
  assert.deepEqual(await listed(project, "alias"), ["alias/a.log"]);
  await assert.rejects(listed(project, ".git"), refusal(/git's own/));
});

Deno.test("list() quotes a name with a line end in it", async () => {
  // Windows allows no control character in a name.
  using project = makeProject({ [IS_WINDOWS ? "c\u2028d" : "c\nd"]: "" });
  assert.deepEqual(await listed(project), [IS_WINDOWS ? '"c\u2028d"' : '"c\\nd"']);
});

Deno.test("list() takes globs as models write them", async () => {
  const [dot, top, page, a, deep, test] = [".c.ts", "a.md", "app/(b)/[id]/p.js", "src/a.ts", "src/x/b.tsx", "t/a.ts"];
  using project = makeProject(empty([dot, top, page, a, deep, test]));
  const globs = [
    ["*.ts", [dot, a, test]],
    ["src/**/*.{ts,tsx}", [a, deep]],
    ["src/*", [a]],
    ["src/", [a, deep]],
    ["src/x", [deep]],
    ["./*.ts", [dot]],
    ["!*.ts", [top, page, deep]],
    ["!src/**", [dot, top, page, test]],
    ["*.ts !t", [dot, a]],
    ["*.md, *.{js,tsx}", [top, page, deep]],
    ["*.(md|js)", [top, page]],
    ["{*.tsx,t/*.ts}", [deep, test]],
    ["*.{md,{js,tsx}}", [top, page, deep]],
    ["app/(b)/[id]/*", [page]],
    ["app/\\(b\\)/\\[id\\]/*", [page]],
    [join("app", "(b)", "[id]", "*"), [page]],
    ["[!a].ts*", [deep]],
    [`${project.root}/t/*`, [test]],
    [project.at("t/*"), [test]],
    [join("src", "**", "*.tsx"), [deep]],
    ["x/*", [deep], "src"],
    ["src/x/*", [deep], "src"],
    ["*.md", [], "src/a.ts"],
  ];
  for (const [glob, names, path] of globs) assert.deepEqual(await listed(project, path, glob), names, glob);
  await assert.rejects(listed(project, ".", "*.{ts"), refusal(/is not a glob/));
});
