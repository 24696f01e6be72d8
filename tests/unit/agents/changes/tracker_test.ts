import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { readdirSync, statSync } from "node:fs";
import { delimiter, join } from "node:path";
import { changesText, LONGEST_DIFF_BYTES } from "../../../../src/agents/changes/changes.ts";
import { LARGEST_COPIED_BYTES } from "../../../../src/agents/changes/snapshots.ts";
import { ChangeTracker } from "../../../../src/agents/changes/tracker.ts";
import { Workbench } from "../../../../harness/mod.ts";
import { gitShell, runs } from "./git_shell.ts";
import { needs } from "../../../support/system.ts";

const COMMITTED = "git init -q; mkdir sub; echo 1 >a; echo 1 >b; echo 1 >sub/c; git add .; git commit -qm first";

const LARGE = `dd if=/dev/null of=large bs=1 seek=${LARGEST_COPIED_BYTES + 1}`;
const RUN = { sessionId: "session", id: "run" };
/** Each file outside .git, with its link's target, or its contents and whether it can be run. */
const LISTING = `find . -name .git -prune -o ! -type d -print | sort | while read -r f; do
  echo "$f"; readlink "$f" || { cksum <"$f"; test ! -x "$f" || echo x; }; done`;

function open(bench: Workbench) {
  const { sh, env } = gitShell(bench);
  const scratch = bench.folder(`scratch${delimiter}space`);
  const tracker = new ChangeTracker(scratch, env);
  const changesOf = async (line, folder = "") =>
    (await tracker.during(join(bench.project, folder), () => Promise.resolve(sh(line)), RUN))[1];
  const undo = (folder = "") => new ChangeTracker(scratch, env).undo(join(bench.project, folder), RUN);
  const disk = () => sh(LISTING);
  return { sh, scratch, tracker, changesOf, undo, disk };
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
  [
    "a mode, a link and a binary file",
    `${COMMITTED}; ln -s a l; printf '\\0a' >z`,
    "chmod +x a; ln -sf b l; echo >>z",
    [
      "M a +0 −0",
      "M l +1 −1",
      "M z (binary)",
    ],
  ],
  ["a link in place of a file", COMMITTED, "ln -sf b a", ["M a +1 −1"]],
  ["no large file that stays", `${COMMITTED}; ${LARGE}`, "echo 2 >>a", ["M a +1 −0"]],
  ["a new large file", COMMITTED, `cd sub; ${LARGE}`, ["A large (binary)"], "sub"],
  ["a committed large file", `git init -q; ${LARGE}; git add .`, "echo 2 >>large", ["M large (binary)"]],
  ["its own folder only", COMMITTED, "echo 2 >>a; echo 2 >>sub/c", ["M c +1 −0"], "sub"],
];
for (const [what, before, run, lines, folder] of CASES) {
  Deno.test(`a run's changes show ${what}`, runs(before, run), async () => {
    await using bench = new Workbench();
    const { sh, changesOf } = open(bench);
    sh(before);
    const text = changesText(await changesOf(run, folder));
    assert.deepEqual(text.split("\n").slice(1), lines, text);
  });
}

for (const [what, before, run, _, folder] of CASES) {
  Deno.test(`undo, with ${what}`, runs(before, run), async () => {
    await using bench = new Workbench();
    const { sh, changesOf, undo, disk } = open(bench);
    sh(before);
    const earlier = disk();
    await changesOf(run, folder);
    const index = sh("git ls-files --stage");
    await undo(folder);
    assert.deepEqual(sh("git ls-files --stage"), index);
    // What lies outside the session's folder is not the run's.
    if (folder) sh("git checkout -q a");
    assert.equal(disk(), earlier);
  });
}

const OUT_OF_SIGHT = [
  ["an ignored file that the run stages", "echo 1 >sub/own; echo own >.git/info/exclude", "git add -f sub/own"],
  ["a repository that the run dissolves", "git init -q sub/own; echo 1 >sub/own/x", "rm -rf sub/own/.git; git add ."],
];
for (const [what, before, run] of OUT_OF_SIGHT) {
  for (const folder of ["", "sub"]) {
    Deno.test(`undo in "${folder}" leaves ${what}`, needs("git's shell"), async () => {
      await using bench = new Workbench();
      const { sh, changesOf, undo, disk } = open(bench);
      sh(`${COMMITTED}; ${before}`);
      const earlier = disk();
      const { files } = await changesOf(`${run}; echo 2 >sub/c`, folder);
      await undo(folder);
      assert.deepEqual([files.length, disk()], [1, earlier]);
    });
  }
}

const REFUSED = [
  ["a file is edited since", "", "echo 2 >a", "echo 3 >a", /Changed since the run: a\./],
  ["a file is deleted since", "", "echo 2 >a", "rm a", /Changed since the run: a\./],
  ["a file's mode has changed since", "", "echo 2 >a", "chmod +x a", /Changed since the run: a\./],
  ["a deleted file is back, and ignored", "", "rm a", "echo 3 >a; echo a >.git/info/exclude", /since the run: a\./],
  ["a file is where a folder was", "", "rm -r sub", "echo 3 >sub", /sub/],
  ["a folder that was a file has gained one", "", "rm a; mkdir a; echo 1 >a/x", "echo 3 >a/mine", /'a'/],
  ["a new large file has changed since", "", LARGE, "echo 3 >>large", /Changed since the run: large\./],
  [
    "a file cannot be written as it was",
    "echo 'b filter=f' >.git/info/attributes; git config filter.f.clean cat; git config filter.f.required true",
    "echo 2 >a",
    "git config filter.f.smudge false",
    /filter/,
  ],
  ["a large file has no copy", LARGE, "rm large", "", /No copy is kept .*: large\./],
];
for (const [when, before, run, since, reason] of REFUSED) {
  Deno.test(`undo touches nothing when ${when}`, runs(before, run, since), async () => {
    await using bench = new Workbench();
    const { sh, changesOf, undo, disk } = open(bench);
    sh(`${COMMITTED}; ${before}`);
    await changesOf(`${run}; echo 2 >b`);
    sh(since);
    const earlier = disk();
    await assert.rejects(undo(), reason);
    assert.equal(disk(), earlier);
  });
}

Deno.test("undo saves what it replaces, until the session is forgotten", needs("git's shell"), async () => {
  await using bench = new Workbench();
  const { sh, tracker, changesOf, undo } = open(bench);
  sh(COMMITTED);
  await changesOf(`rm b; echo mine >sub/c; printf '\\0z' >photo; ${LARGE}`);
  const { savedIn } = await undo();
  assert.equal(sh("git status --short"), "");
  await changesOf("echo 2 >a");
  await undo();
  const saved = (path) => Deno.readTextFileSync(join(savedIn, path));
  assert.deepEqual([saved("sub/c"), saved("photo"), saved("large").length], [
    "mine\n",
    "\0z",
    LARGEST_COPIED_BYTES + 1,
  ]);
  tracker.forget(RUN.sessionId);
  assert.throws(() => saved("photo"), Deno.errors.NotFound);
});

Deno.test("undo is refused while another session runs in the folder", needs("git's shell"), async () => {
  await using bench = new Workbench();
  const { sh, tracker, changesOf } = open(bench);
  sh(COMMITTED);
  await changesOf("echo 2 >a");
  await tracker.during(join(bench.project, "sub"), () => assert.rejects(tracker.undo(bench.project, RUN), /under way/));
});

const UNKNOWN = [
  ["outside a repository", "mkdir sub", /not known: the folder is not in a git repository/],
  ["in an ignored folder", "git init -q; mkdir sub; echo sub >.gitignore", /not known: git ignores this folder/],
];
for (const [where, before, reason] of UNKNOWN) {
  Deno.test(`a run's changes are said to be unknown ${where}`, needs("git's shell"), async () => {
    await using bench = new Workbench();
    const { sh, changesOf } = open(bench);
    sh(before);
    assert.match(changesText(await changesOf("echo 1 >sub/x", "sub")), reason);
  });
}

Deno.test("a run's diff has the exact bytes, and finding it leaves no trace", needs("git's shell"), async () => {
  await using bench = new Workbench();
  const { sh, scratch, changesOf } = open(bench);
  sh(`${COMMITTED}; echo mine >>a; echo 2 >>b; git add b; git config core.splitIndex true`);
  sh("printf '#!/bin/sh\\ntouch .git/ran' >.git/hooks/post-index-change; chmod +x .git/hooks/*");
  const git = join(bench.project, ".git");
  const times = () => readdirSync(git, { recursive: true }).map((path) => [path, statSync(join(git, path)).mtimeMs]);
  const before = times();
  const { diff } = await changesOf("printf 'caf\\351\\r\\n' >>a");
  assert.deepEqual([times(), readdirSync(scratch)], [before, ["kept"]]);
  sh("git apply --reverse", { input: Buffer.from(diff.text, diff.encoding) });
  assert.equal(sh("cat a"), "1\nmine\n");
});

Deno.test("a diff that is too long is left out, and its files are not", needs("git's shell"), async () => {
  await using bench = new Workbench();
  const { sh, changesOf } = open(bench);
  sh("git init -q");
  const { files, diff } = await changesOf(`head -c ${LONGEST_DIFF_BYTES} /dev/zero | tr '\\0' x >long`);
  assert.deepEqual([files.map(({ path }) => path), diff], [["long"], undefined]);
});

Deno.test("a run's changes say when another ran in the same folder", needs("git's shell"), async () => {
  await using bench = new Workbench();
  const { sh, tracker, changesOf } = open(bench);
  sh(COMMITTED);
  const [inner, outer] = await tracker.during(bench.project, () => changesOf("echo 2 >>sub/c", "sub"));
  assert.deepEqual([inner.shared, outer.shared, (await changesOf("echo 2 >>a")).shared], [true, true, undefined]);
});
