import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { execFileSync } from "node:child_process";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { changesText, LONGEST_DIFF_BYTES } from "../../../../src/agents/changes/changes.ts";
import { ChangeTracker } from "../../../../src/agents/changes/tracker.ts";
import { Workbench } from "../../../../harness/mod.ts";

const COMMITTED = "git init -q; mkdir sub; echo 1 >a; echo 1 >b; echo 1 >sub/c; git add .; git commit -qm first";

function open(bench: Workbench) {
  const env = { PATH: Deno.env.get("PATH"), HOME: bench.home, GIT_CEILING_DIRECTORIES: join(bench.project, "..") };
  Deno.writeTextFileSync(join(bench.home, ".gitconfig"), "[user]\nname = test\nemail = test@example.com\n");
  const sh = (line, input?) => execFileSync("sh", ["-ec", line], { cwd: bench.project, env, input, stdio: "pipe" });
  const scratch = bench.folder("scratch:space");
  const tracker = new ChangeTracker(scratch, env);
  const changesOf = async (line, folder = "") =>
    (await tracker.during(join(bench.project, folder), () => Promise.resolve(sh(line))))[1];
  return { sh, scratch, tracker, changesOf };
}

const CASES = [
  ["what a command adds, changes and deletes", COMMITTED, "echo 2 >>a; rm b; echo 1 >'é n'", [
    "M a +1 −0",
    "D b +0 −1",
    "A é n +1 −0",
  ]],
  ["none of the user's earlier work", `${COMMITTED}; echo 2 >>a; echo 2 >>b; git add b; echo 1 >u`, "echo 3 >>a", [
    "M a +1 −0",
  ]],
  ["the loss of the user's earlier work", `${COMMITTED}; echo 2 >>a; echo 1 >u`, "git checkout -q a; rm u", [
    "M a +0 −1",
    "D u +0 −1",
  ]],
  ["what the run has committed", `${COMMITTED}; echo 2 >>b`, "echo 2 >>a; git commit -qam second", ["M a +1 −0"]],
  ["a binary file before the first commit", "git init -q", "printf '\\0' >z", ["A z (binary)"]],
  ["a file in place of a folder", COMMITTED, "rm -r sub; echo 1 >sub", ["A sub +1 −0", "D sub/c +0 −1"]],
  ["a folder in place of a file", `${COMMITTED}; echo 1 >u`, "rm a u; mkdir a u; echo 1 >a/x", [
    "D a +0 −1",
    "A a/x +1 −0",
    "D u +0 −1",
  ]],
  [
    "no file for a changed ignore rule",
    `${COMMITTED}; echo .env >.gitignore; echo 1 >.env; echo 1 >u`,
    "echo u >.gitignore",
    ["M .gitignore +1 −1"],
  ],
  [
    "the end of a conflict",
    `${COMMITTED}; git checkout -qb x; echo 2 >a; git commit -qam x; git checkout -q -; echo 3 >a; git commit -qam y
     git merge x || true`,
    "echo 2 >a",
    ["M a +0 −4"],
  ],
  ["its own folder only", COMMITTED, "echo 2 >>a; echo 2 >>sub/c", ["M c +1 −0"], "sub"],
];
for (const [what, before, run, lines, folder] of CASES) {
  Deno.test(`a run's changes show ${what}`, async () => {
    await using bench = new Workbench();
    const { sh, changesOf } = open(bench);
    sh(before);
    const text = changesText(await changesOf(run, folder));
    assert.deepEqual(text.split("\n").slice(1), lines, text);
  });
}

const UNKNOWN = [
  ["outside a repository", "mkdir sub", /not known: the folder is not in a git repository/],
  ["in an ignored folder", "git init -q; mkdir sub; echo sub >.gitignore", /not known: git ignores this folder/],
];
for (const [where, before, reason] of UNKNOWN) {
  Deno.test(`a run's changes are said to be unknown ${where}`, async () => {
    await using bench = new Workbench();
    const { sh, changesOf } = open(bench);
    sh(before);
    assert.match(changesText(await changesOf("echo 1 >sub/x", "sub")), reason);
  });
}

Deno.test("a run's diff has the exact bytes, and finding it leaves no trace", async () => {
  await using bench = new Workbench();
  const { sh, scratch, changesOf } = open(bench);
  sh(`${COMMITTED}; echo mine >>a; echo 2 >>b; git add b; git config core.splitIndex true`);
  sh("printf '#!/bin/sh\\ntouch .git/ran' >.git/hooks/post-index-change; chmod +x .git/hooks/*");
  const git = join(bench.project, ".git");
  const times = () => readdirSync(git, { recursive: true }).map((path) => [path, statSync(join(git, path)).mtimeMs]);
  const before = times();
  const { diff } = await changesOf("printf 'caf\\351\\r\\n' >>a");
  assert.deepEqual([times(), readdirSync(scratch)], [before, []]);
  sh("git apply --reverse", Buffer.from(diff.text, diff.encoding));
  assert.equal(sh("cat a").toString(), "1\nmine\n");
});

Deno.test("a diff that is too long is left out, and its files are not", async () => {
  await using bench = new Workbench();
  const { sh, changesOf } = open(bench);
  sh("git init -q");
  const { files, diff } = await changesOf(`head -c ${LONGEST_DIFF_BYTES} /dev/zero | tr '\\0' x >long`);
  assert.deepEqual([files.map(({ path }) => path), diff], [["long"], undefined]);
});

Deno.test("a run's changes say when another ran in the same folder", async () => {
  await using bench = new Workbench();
  const { sh, tracker, changesOf } = open(bench);
  sh(COMMITTED);
  const [inner, outer] = await tracker.during(bench.project, () => changesOf("echo 2 >>sub/c", "sub"));
  assert.deepEqual([inner.shared, outer.shared, (await changesOf("echo 2 >>a")).shared], [true, true, undefined]);
});
