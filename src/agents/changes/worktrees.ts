/** Gives a session a git worktree and a branch of its own. A branch is never deleted, nor a tree that holds work. */
import { existsSync, mkdirSync, rmSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { Failure, messageOf } from "../../common/errors.ts";
import { Sequence } from "../../common/waiting.ts";
import { asUtf8, fieldsOf, Git } from "./git.ts";

/** Enough to write or delete the files of a large repository. */
const DEADLINE_MS = 600_000;
const LONGEST_LABEL_CHARS = 40;

export interface Worktree {
  /** The folder that was asked for, and which the allowlist decides on. */
  origin: string;
  /** The top of the tree. */
  path: string;
  branch: string;
  /** The commit at which the branch begins. */
  base: string;
  /** Once its session has closed: why the tree is still there, or null if it is not. */
  keptFor?: string | null;
}

export class Worktrees {
  /** Git fails on a worktree that another git has half made. */
  readonly #changes = new Sequence();
  private readonly directory: string;

  /** `directory` is a folder for this alone. */
  constructor(directory: string, private readonly environment: Record<string, string>) {
    mkdirSync(directory, { recursive: true, mode: 0o700 });
    this.directory = Deno.realPathSync(directory);
  }

  /** Where a session's worktree will be, with the folder in it that stands for `origin`. It makes nothing. */
  plan(origin: string, sessionId: string, label: string | null): { worktree: Worktree; cwd: string } {
    const git = new Git(origin, this.environment);
    const refusal = (reason: string, remedy: string) =>
      new Failure("invalid", `${origin} ${reason}, so it can have no worktree.`, remedy);
    const top = git.revParse("--show-toplevel");
    if (!top) throw refusal("is not in a git repository", "Choose a folder that is.");
    const base = git.revParse("--verify", "HEAD");
    if (!base) throw refusal("is in a repository with no commit", "Make one first.");
    const prefix = git.revParse("--show-prefix") ?? "";
    if (!git.revParse("--verify", `${base}:${prefix}`)) throw refusal("has no committed file", "Commit one first.");
    const words = label?.slice(0, LONGEST_LABEL_CHARS).match(/[a-z0-9]+/gi) ?? [];
    const path = join(this.directory, `${basename(top)}-${sessionId}`);
    const branch = `claw-acp/${[...words, sessionId].join("-")}`;
    return { worktree: { origin, path, branch, base }, cwd: resolve(path, prefix) };
  }

  /** Makes the tree unless it is there, from its branch if that is. */
  async ensure({ origin, path, branch, base }: Worktree, signal: AbortSignal): Promise<void> {
    if (isMade(path)) return;
    const git = new Git(origin, this.environment);
    const run = (...args: string[]) => git.run(args, { deadlineMs: DEADLINE_MS, signal });
    await this.#changes.run(async () => {
      Deno.writeTextFileSync(unfinishedMark(path), "");
      await this.#clear(git, path);
      if (!git.revParse("--verify", `refs/heads/${branch}`)) await run("branch", "--no-track", branch, base);
      await run("worktree", "add", "--quiet", path, branch);
      Deno.removeSync(unfinishedMark(path));
    }).catch((error) => {
      throw new Failure("failed", `The worktree could not be made: ${messageOf(error)}`, "", { cause: error });
    });
  }

  /** Removes the tree if all that it holds is on a branch. Gives the worktree as it is then, and never throws. */
  release(worktree: Worktree): Promise<Worktree> {
    const { origin, path } = worktree;
    return this.#changes.run(async () => {
      if (!isMade(path)) {
        await this.#clear(new Git(origin, this.environment), path);
        rmSync(unfinishedMark(path), { force: true });
        return { ...worktree, keptFor: null };
      }
      const git = new Git(path, this.environment);
      const branch = asUtf8(await git.run(["branch", "--show-current"])).trim();
      if (!branch) return { ...worktree, keptFor: "it is on no branch" };
      const flags = ["-z", "--ignored", "--untracked-files=normal", "--ignore-submodules=none"];
      const entries = fieldsOf(await git.run(["status", ...flags]));
      if (entries.length > 0) {
        const held = entries.every((entry) => entry.startsWith("!!"))
          ? "files that git ignores"
          : "uncommitted changes";
        return { ...worktree, branch, keptFor: `it has ${held}` };
      }
      await new Git(origin, this.environment).run(["worktree", "remove", path], { deadlineMs: DEADLINE_MS });
      return { ...worktree, branch, keptFor: null };
    }).catch((error) => ({ ...worktree, keptFor: messageOf(error).replace(/\.$/, "") }));
  }

  /** Clears away a tree that is half made or has been deleted, so that git lets its path and branch be used again. */
  async #clear(git: Git, path: string): Promise<void> {
    rmSync(path, { recursive: true, force: true });
    // This fails if git knows of no such tree.
    await git.run(["worktree", "remove", "--force", "--force", path]).catch(() => {});
  }
}

/** While this file is there, no agent has been in the tree. */
const unfinishedMark = (path: string) => join(dirname(path), `.${basename(path)}.unfinished`);

const isMade = (path: string) => existsSync(path) && !existsSync(unfinishedMark(path));

/** Where a session's work is. `quote` sets off what is not our own words. */
export function worktreeText({ branch, path, keptFor }: Worktree, quote = (text: string) => text): string {
  const named = `Its branch is ${quote(branch)}.`;
  if (keptFor === undefined) return named;
  if (keptFor === null) return `${named} Its worktree was clean, and is removed.`;
  return `${named} Its worktree is kept at ${quote(path)}: ${keptFor}.`;
}
