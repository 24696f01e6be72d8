import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { Worktrees } from "../../../../src/agents/changes/worktrees.ts";
import { startingFolder } from "../../../../src/agents/policy/allowlist.ts";
import { Workbench } from "../../../../harness/mod.ts";
import { gitShell } from "./git_shell.ts";
import { makeLink, needs } from "../../../support/system.ts";

const NEVER = new AbortController().signal;

function open(bench: Workbench) {
  const { sh, env } = gitShell(bench);
  sh("git init -q; mkdir sub; echo 1 >sub/a; echo ignored >.gitignore; git add .; git commit -qm first");
  const worktrees = new Worktrees(bench.folder("trees"), env);
  return { sh, worktrees, ...worktrees.plan(join(bench.project, "sub"), "id", "../my label.lock") };
}

const LEFT = [
  ["nothing", "", null],
  ["a commit", "echo 2 >a; git commit -qam second", null],
  ["a commit on another branch", "git checkout -qb other; echo 2 >a; git commit -qam second", null, "other"],
  ["an edit", "echo 2 >a", "it has uncommitted changes"],
  [
    "a new file above its folder",
    "git config status.showUntrackedFiles no; echo 1 >../b",
    "it has uncommitted changes",
  ],
  ["an ignored file", "echo 1 >ignored", "it has files that git ignores"],
  ["a commit on no branch", "git checkout -q --detach; echo 2 >a; git commit -qam second", "it is on no branch"],
];
for (const [what, work, keptFor, branch = "claw-acp/my-label-lock-id"] of LEFT) {
  Deno.test(
    `a worktree that is left with ${what} is ${keptFor ? "kept" : "removed"}, and comes back whole`,
    needs("git's shell"),
    async () => {
      await using bench = new Workbench();
      const { sh, worktrees, worktree, cwd } = open(bench);
      await worktrees.ensure(worktree, NEVER);
      const contents = () => sh("git rev-parse HEAD; git status --short --ignored -uall; cat a", { cwd });
      sh(work, { cwd });
      const before = contents();
      const released = await worktrees.release(worktree);
      assert.deepEqual([released.keptFor, released.branch, existsSync(cwd)], [keptFor, branch, keptFor !== null]);
      await worktrees.ensure(released, NEVER);
      assert.equal(contents(), before);
    },
  );
}

Deno.test(
  "a worktree whose making was cut short is made again, and so is one that was deleted",
  needs("POSIX processes"),
  async () => {
    await using bench = new Workbench();
    const { sh, worktrees, worktree, cwd } = open(bench);
    sh("echo 'a filter=crash' >.git/info/attributes; git config filter.crash.smudge 'kill -9 0'");
    await assert.rejects(worktrees.ensure(worktree, NEVER), /could not be made/);
    assert.deepEqual([existsSync(worktree.path), existsSync(join(cwd, "a"))], [true, false]);
    sh("rm .git/info/attributes");
    for (const _ of ["cut short", "deleted"]) {
      await worktrees.ensure(worktree, NEVER);
      assert.equal(sh("git status --short; cat a", { cwd }), "1\n");
      Deno.removeSync(worktree.path, { recursive: true });
    }
  },
);

Deno.test(
  "a worktree is allowed only while its origin is, and its folder has not become a link",
  needs("git's shell", "symbolic links"),
  async () => {
    await using bench = new Workbench();
    const { worktrees, worktree, cwd } = open(bench);
    await worktrees.ensure(worktree, NEVER);
    const within = (root) => startingFolder({ workspaceRoots: [root] }, cwd, worktree);
    assert.equal(within(bench.project), cwd);
    assert.throws(() => within(bench.home), /not a folder within a workspace root/);
    Deno.removeSync(cwd, { recursive: true });
    makeLink(bench.home, cwd);
    assert.throws(() => within(bench.project), /no longer a folder within the session's worktree/);
  },
);
