/**
 * Snapshots of a folder in a git repository. Each is a tree made from the user's index and the files that differ from
 * it, so its cost follows the uncommitted work. The repository is only read: the index and the objects of a snapshot
 * go to a scratch folder.
 * @module
 */
import { Buffer, isUtf8 } from "node:buffer";
import { join, resolve } from "node:path";
import { Failure } from "../../common/errors.ts";
import { type ChangedFile, type KnownChanges, LONGEST_DIFF_BYTES } from "./changes.ts";
import { asUtf8, fieldsOf, Git, listOf, RAW } from "./git.ts";

/** A larger uncommitted file is not read. It is known by its size and time alone. */
export const LARGEST_COPIED_BYTES = 10 * 2 ** 20;

export const SUBMODULE = "160000";

export interface Snapshot {
  tree: string;
  /** The files that differed from the user's index, or were not in it. */
  uncommitted: Set<string>;
  /** The stamp of each of those that was too large to read. The tree holds that in place of its contents. */
  large: Map<string, string>;
  /** What git does not look at: ignored files, and with a final slash ignored folders and other repositories. */
  ignored: string[];
}

/** A file's mode and object id, as git writes them. */
export type Version = [mode: string, id: string];

/** One file in two snapshots. Its path is from the folder, as `RAW` text. */
export interface Difference {
  path: string;
  before?: Version;
  after?: Version;
}

export class Snapshots {
  readonly git: Git;
  readonly objects: string;

  /** `settings` are further ones for git. */
  constructor(
    readonly folder: string,
    private readonly scratch: string,
    environment: Record<string, string>,
    settings: string[] = [],
  ) {
    this.objects = join(scratch, "objects");
    this.git = new Git(folder, environment, [
      // Each of these would write to the repository, or refuse a file.
      ...["core.splitIndex=false", "index.sparse=false", "core.safecrlf=false"],
      ...["core.sparseCheckout=false", "core.looseCompression=0"],
      ...settings,
    ]);
  }

  /** Given an `earlier` one, it looks at the same files, so that a new ignore rule adds and deletes nothing. */
  async take(earlier?: Snapshot): Promise<Snapshot> {
    const { git } = this;
    const list = async (...flags: string[]) =>
      fieldsOf(await git.run(["ls-files", "-z", "--exclude-standard", ...flags]));
    const [entries, others] = [await list("--stage"), await list("--others")];
    const pathOf = (entry: string) => entry.slice(entry.indexOf("\t") + 1);
    const ignored = earlier?.ignored ?? [
      ...await list("--others", "--ignored", "--directory"),
      ...others.filter((path) => path.endsWith("/")),
      ...entries.filter((entry) => entry.startsWith(SUBMODULE)).map((entry) => `${pathOf(entry)}/`),
    ];
    if (ignored.includes("./")) throw new Failure("failed", "git ignores this folder.");
    // A file that was out of sight is not new, even if the run has staged it.
    const wasIgnored = coveredBy(ignored);
    const staged = entries.filter((entry) => !wasIgnored(pathOf(entry)));
    const uncommitted = new Set([...await list("--modified"), ...others].filter((path) => !wasIgnored(path)));
    for (const path of earlier?.uncommitted ?? []) {
      if (!uncommitted.has(path) && !(await this.info(path))?.isDirectory) uncommitted.add(path);
    }

    // With the repository's objects in reach, git would set the time of each that it finds there.
    await Deno.mkdir(this.objects, { recursive: true, mode: 0o700 });
    const env = { GIT_INDEX_FILE: this.newPath(), GIT_OBJECT_DIRECTORY: this.objects };
    await this.#index(staged, env);
    const large = new Map<string, string>();
    for (const path of uncommitted) {
      const stamp = await this.stampIfLarge(path);
      if (!stamp) continue;
      large.set(path, stamp);
      // The zero byte has git take it for a binary file.
      const id = await git.run(["hash-object", "-w", "--stdin"], { env, input: `\0${stamp}` });
      await this.enter([[path, ["100644", id.trim()]]], env);
    }
    const input = listOf(uncommitted.difference(large));
    await git.run(["update-index", "-z", "--add", "--remove", "--replace", "--stdin"], { env, input });
    const tree = (await git.run(["write-tree", "--missing-ok"], { env })).trim();
    return { tree, uncommitted, large, ignored };
  }

  async compare(before: Snapshot, after: Snapshot): Promise<{ changes: KnownChanges; differences: Difference[] }> {
    if (before.tree === after.tree) return { changes: { files: [] }, differences: [] };
    const env = await this.withRepositoryObjects();
    const diff = (flags: string[], mostBytes?: number) =>
      this.git.run(["diff-tree", "-r", "--relative", ...flags, before.tree, after.tree], { env, mostBytes });
    const differences = differencesOf(await diff(["-z", "--raw"]));
    const counts = fieldsOf(await diff(["-z", "--numstat"]));
    const files = differences.map((difference, index) => fileOf(difference, counts[index]));
    const patch = await diff(["--patch"], LONGEST_DIFF_BYTES);
    if (patch.length > LONGEST_DIFF_BYTES) return { changes: { files }, differences };
    const text = isUtf8(Buffer.from(patch, RAW)) ? { text: asUtf8(patch) } : { text: patch, encoding: RAW } as const;
    return { changes: { files, diff: text }, differences };
  }

  /** The variables with which git reads the repository's objects too, and still writes only ours. */
  async withRepositoryObjects(): Promise<Record<string, string>> {
    const theirs = asUtf8(await this.git.run(["rev-parse", "--git-path", "objects"])).trimEnd();
    return {
      GIT_OBJECT_DIRECTORY: this.objects,
      // Quoted, since a colon would end the path.
      GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(resolve(this.folder, theirs)),
    };
  }

  /** A new path in the scratch folder. */
  newPath(): string {
    return join(this.scratch, crypto.randomUUID());
  }

  /** Puts files into the index that `env` names, without reading them. */
  async enter(files: [path: string, Version][], env: Record<string, string>): Promise<void> {
    await this.#index(files.map(([path, [mode, id]]) => `${mode} ${id}\t${path}`), env);
  }

  /** Each of `entries` ends in a tab and a path from the folder. */
  async #index(entries: string[], env: Record<string, string>): Promise<void> {
    const prefix = (await this.git.run(["rev-parse", "--show-prefix"])).slice(0, -1);
    const input = listOf(entries.map((entry) => entry.replace("\t", () => `\t${prefix}`)));
    await this.git.run(["update-index", "-z", "--index-info"], { env, input });
  }

  info(path: string): Promise<Deno.FileInfo | undefined> {
    return Deno.lstat(join(this.folder, asUtf8(path))).catch(() => undefined);
  }

  async stampIfLarge(path: string): Promise<string | undefined> {
    const info = await this.info(path);
    if (info?.isFile && info.size > LARGEST_COPIED_BYTES) return `${info.size} ${info.mtime?.getTime()} ${info.mode}`;
  }
}

function coveredBy(entries: string[]): (path: string) => boolean {
  const all = new Set(entries);
  return (path) => all.has(path) || path.matchAll(/\//g).some(({ index }) => all.has(path.slice(0, index + 1)));
}

function differencesOf(raw: string): Difference[] {
  const version = (mode = "", id = ""): Version | undefined => Number(mode) === 0 ? undefined : [mode, id];
  return [...raw.matchAll(/:(\d+) (\d+) (\w+) (\w+) \w+\0([^\0]+)\0/g)].map((
    [, oldMode, newMode, oldId, newId, path = ""],
  ) => ({ path, before: version(oldMode, oldId), after: version(newMode, newId) }));
}

/** `count` is the file's line of `--numstat`. */
export function fileOf({ path, before, after }: Difference, count = "-"): ChangedFile {
  const [added = NaN, removed = NaN] = count.split("\t", 2).map(Number);
  return {
    path: asUtf8(path),
    change: !before ? "added" : !after ? "deleted" : "modified",
    ...added >= 0 && { lines: { added, removed } },
  };
}
