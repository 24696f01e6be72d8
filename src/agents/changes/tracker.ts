/**
 * Finds what each run changes in a git repository, by a snapshot before it and one after. A snapshot is a tree made
 * from the user's index and the files that differ from it, so its cost follows the uncommitted work. The repository is
 * only read: the index and the objects of a snapshot go to a scratch folder.
 * @module
 */
import { Buffer, isUtf8 } from "node:buffer";
import { rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { Failure, messageOf } from "../../common/errors.ts";
import { pathWithin } from "../../common/paths.ts";
import { Subprocess } from "../../common/subprocess.ts";
import { type ChangedFile, type Changes, type KnownChanges, LONGEST_DIFF_BYTES } from "./changes.ts";

const DEADLINE_MS = 20_000;

/** Paths are bytes, which this encoding carries to git and back unchanged. */
const RAW = "latin1";

interface GitOptions {
  env?: Record<string, string>;
  input?: string;
  /** More output than this is not read. */
  mostBytes?: number;
}

interface GitSnapshot {
  tree: string;
  /** The files that differed from the user's index, or were not in it. */
  uncommitted: Set<string>;
  /** Files, and folders with a final slash. */
  ignored: string[];
}

export class ChangeTracker {
  readonly #running = new Set<{ folder: string; shared: boolean }>();

  /** `scratch` is a folder for this alone. What an earlier server left there is removed. */
  constructor(private readonly scratch: string, private readonly environment: Record<string, string>) {
    rmSync(scratch, { recursive: true, force: true });
  }

  /** Does `work`, and gives its result with what changed in `folder` meanwhile. It throws only what `work` throws. */
  async during<Result>(folder: string, work: () => Promise<Result>): Promise<[Result, Changes]> {
    const run = { folder, shared: false };
    for (const other of this.#running) {
      if (pathWithin(folder, other.folder) || pathWithin(other.folder, folder)) run.shared = other.shared = true;
    }
    this.#running.add(run);
    const scratch = join(this.scratch, crypto.randomUUID());
    const snapshots = new GitSnapshots(folder, scratch, this.environment);
    try {
      const taking = snapshots.take();
      await Promise.allSettled([taking]);
      const result = await work();
      const changes = await taking.then(async (before) => ({
        ...await snapshots.compare(before, await snapshots.take(before)),
        ...run.shared && { shared: true },
      })).catch((error) => ({ unknown: messageOf(error) }));
      return [result, changes];
    } finally {
      this.#running.delete(run);
      rmSync(scratch, { recursive: true, force: true });
    }
  }
}

class GitSnapshots {
  constructor(
    private readonly folder: string,
    private readonly scratch: string,
    private readonly environment: Record<string, string>,
  ) {}

  /** Given an `earlier` one, it looks at the same files, so that a new ignore rule adds and deletes nothing. */
  async take(earlier?: GitSnapshot): Promise<GitSnapshot> {
    const list = async (...flags: string[]) =>
      fieldsOf(await this.#git(["ls-files", "-z", "--exclude-standard", ...flags]));
    const staged = await this.#git(["ls-files", "-z", "--stage", "--full-name"]);
    const ignored = earlier?.ignored ?? await list("--others", "--ignored", "--directory");
    if (ignored.includes("./")) throw new Failure("failed", "git ignores this folder.");
    const wasIgnored = coveredBy(ignored);
    const untracked = (await list("--others")).filter((path) => !wasIgnored(path));
    const uncommitted = new Set([...await list("--modified"), ...untracked]);
    for (const path of earlier?.uncommitted ?? []) {
      if (!uncommitted.has(path) && !await isFolder(join(this.folder, asUtf8(path)))) uncommitted.add(path);
    }

    // With the repository's objects in reach, git would set the time of each that it finds there.
    const objects = join(this.scratch, "objects");
    await Deno.mkdir(objects, { recursive: true, mode: 0o700 });
    const env = { GIT_INDEX_FILE: join(this.scratch, crypto.randomUUID()), GIT_OBJECT_DIRECTORY: objects };
    await this.#git(["update-index", "-z", "--index-info"], { env, input: staged });
    const input = [...uncommitted].map((path) => `${path}\0`).join("");
    await this.#git(["update-index", "-z", "--add", "--remove", "--replace", "--stdin"], { env, input });
    const tree = (await this.#git(["write-tree", "--missing-ok"], { env })).trim();
    return { tree, uncommitted, ignored };
  }

  async compare(before: GitSnapshot, after: GitSnapshot): Promise<KnownChanges> {
    if (before.tree === after.tree) return { files: [] };
    const theirs = asUtf8(await this.#git(["rev-parse", "--git-path", "objects"])).trimEnd();
    const env = {
      GIT_OBJECT_DIRECTORY: resolve(this.folder, theirs),
      // Quoted, since a colon would end the path.
      GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(join(this.scratch, "objects")),
    };
    const diff = (flags: string[], mostBytes?: number) =>
      this.#git(["diff-tree", "-r", "--relative", ...flags, before.tree, after.tree], { env, mostBytes });
    const files = filesOf(fieldsOf(await diff(["-z", "--name-status"])), fieldsOf(await diff(["-z", "--numstat"])));
    const patch = await diff(["--patch"], LONGEST_DIFF_BYTES);
    if (patch.length > LONGEST_DIFF_BYTES) return { files };
    return { files, diff: isUtf8(Buffer.from(patch, RAW)) ? { text: asUtf8(patch) } : { text: patch, encoding: RAW } };
  }

  async #git(args: string[], { env, input = "", mostBytes = Infinity }: GitOptions = {}): Promise<string> {
    // Each of these would run a program of the repository's choice, or write to it.
    const settings = [
      ...["core.fsmonitor=false", "core.splitIndex=false", "index.sparse=false", "core.safecrlf=false"],
      ...[`core.hooksPath=${this.scratch}`, `lfs.storage=${this.scratch}`],
    ];
    const git = new Subprocess({
      argv: ["git", ...settings.flatMap((setting) => ["-c", setting]), ...args],
      cwd: this.folder,
      env: { ...this.environment, LC_ALL: "C", GIT_OPTIONAL_LOCKS: "0", ...env },
    });
    const deadline = setTimeout(() => git.stop(), DEADLINE_MS);
    try {
      // Its exit status tells of a git that did not read its input.
      const writing = new Blob([Buffer.from(input, RAW)]).stream().pipeTo(git.stdin).catch(() => {});
      let output = "";
      for await (const chunk of git.stdout) {
        output += Buffer.from(chunk).toString(RAW);
        if (output.length > mostBytes) return output;
      }
      const [{ success, signal }] = await Promise.all([git.exited, writing]);
      if (success) return output;
      await git.stop();
      throw new Failure("failed", signal ? `git took more than ${DEADLINE_MS / 1000} s.` : reasonOf(git.stderrTail));
    } finally {
      clearTimeout(deadline);
      await git.stop();
    }
  }
}

const asUtf8 = (raw: string) => Buffer.from(raw, RAW).toString();
const fieldsOf = (output: string) => output.split("\0").slice(0, -1);
const isFolder = (path: string) => Deno.lstat(path).then(({ isDirectory }) => isDirectory, () => false);

function coveredBy(entries: string[]): (path: string) => boolean {
  const all = new Set(entries);
  return (path) => all.has(path) || path.matchAll(/\//g).some(({ index }) => all.has(path.slice(0, index + 1)));
}

function filesOf(statuses: string[], counts: string[]): ChangedFile[] {
  return counts.map((count, index) => {
    const [letter, path = ""] = statuses.slice(2 * index, 2 * index + 2);
    const [added = NaN, removed = NaN] = count.split("\t", 2).map(Number);
    return {
      path: asUtf8(path),
      change: letter === "A" ? "added" : letter === "D" ? "deleted" : "modified",
      ...added >= 0 && { lines: { added, removed } },
    };
  });
}

function reasonOf(stderr: string): string {
  if (stderr.includes("not a git repository")) return "the folder is not in a git repository.";
  return `git says: ${stderr.split("\n").find((line) => /^(fatal|error):/.test(line)) ?? stderr}`;
}
