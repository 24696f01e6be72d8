/** Keeps what it takes to take a run's changes back, and takes them back. The user's index and commits stay. */
import { rmSync } from "node:fs";
import { join } from "node:path";
import { Failure } from "../../common/errors.ts";
import type { ChangedFile } from "./changes.ts";
import { asUtf8, fieldsOf, listOf } from "./git.ts";
import {
  type Difference,
  fileOf,
  LARGEST_COPIED_BYTES,
  type Snapshot,
  type Snapshots,
  SUBMODULE,
} from "./snapshots.ts";

const LINK = "120000";
const MOST_NAMED = 10;
/** Stopping git as it writes would leave the work half done. */
const WRITE_DEADLINE_MS = 600_000;

/** A changed file, with the stamps of those of its versions that were too large to read. */
export type Step = Difference & { largeBefore?: string; largeAfter?: string };

/** As `--json` gives it: fields may be added, and none may change. */
export interface Undone {
  sessionId: string;
  runId: string;
  /** What the run had done to each. */
  files: ChangedFile[];
  /** A folder with the files that were replaced or deleted, if any: the user may have edited them during the run. */
  savedIn?: string;
}

export type TakenBack = Pick<Undone, "files" | "savedIn">;

export function stepsOf(differences: Difference[], before: Snapshot, after: Snapshot): Step[] {
  return differences.filter((each) => each.before?.[0] !== SUBMODULE && each.after?.[0] !== SUBMODULE)
    .map((each) => ({ ...each, largeBefore: before.large.get(each.path), largeAfter: after.large.get(each.path) }));
}

/** Copies the earlier versions that the repository does not have into the folder `objects`. */
export async function keepVersions(snapshots: Snapshots, steps: Step[], objects: string): Promise<void> {
  await Deno.mkdir(join(objects, "pack"), { recursive: true, mode: 0o700 });
  // Git tells that a link is unchanged by reading its object.
  const versions = steps.flatMap(({ before, after }) => after?.[0] === LINK ? [before, after] : [before]);
  const input = versions.flatMap((version) => version ? `${version[1]}\n` : []).join("");
  const env = await snapshots.withRepositoryObjects();
  const flags = ["--quiet", "--local", "--non-empty", "--window=0", "--compression=1"];
  await snapshots.git.run(["pack-objects", ...flags, join(objects, "pack", "pack")], { env, input });
}

/** `snapshots` has the kept versions as its objects. Nothing is written unless all can be, or before it is saved. */
export async function takeBack(snapshots: Snapshots, steps: Step[], savedIn: string): Promise<TakenBack> {
  const { git } = snapshots;
  const uncopied = steps.filter(({ largeBefore }) => largeBefore);
  if (uncopied.length > 0) {
    throw refusal(`No copy is kept of an uncommitted file over ${LARGEST_COPIED_BYTES / 2 ** 20} MiB`, uncopied);
  }
  const objects = await snapshots.withRepositoryObjects();
  const indexOf = async (side: "before" | "after") => {
    const env = { ...objects, GIT_INDEX_FILE: snapshots.newPath() };
    await snapshots.enter(steps.flatMap(({ path, [side]: version }) => version ? [[path, version]] : []), env);
    return env;
  };
  const tree = await provenTree(snapshots, await indexOf("before"));
  const env = await indexOf("after");
  const changed = await changedSince(snapshots, steps, env);
  if (changed.length > 0) throw refusal("Changed since the run", changed);
  const present = steps.filter(({ after }) => after).map(({ path }) => path);
  if (present.length > 0) await save(snapshots, present, savedIn);
  // Before it writes, git checks again, and also that no other file is in the way.
  await git.run(["read-tree", "-m", "-u", "--no-recurse-submodules", tree], { env, deadlineMs: WRITE_DEADLINE_MS });
  return { files: steps.map((step) => fileOf(step)), ...present.length > 0 && { savedIn } };
}

/** Through git, which alone can be given a name that is not UTF-8. */
async function save(snapshots: Snapshots, paths: string[], folder: string): Promise<void> {
  const env = { GIT_INDEX_FILE: snapshots.newPath(), GIT_OBJECT_DIRECTORY: snapshots.objects };
  const options = { env, deadlineMs: WRITE_DEADLINE_MS };
  await snapshots.git.run(["update-index", "-z", "--add", "--stdin"], { ...options, input: listOf(paths) });
  await snapshots.git.run(["checkout-index", "--all", "--force", `--prefix=${folder}/`], options);
}

/** The tree of the index that `env` names. Its files are first written elsewhere: one may be lost, or a filter fail. */
async function provenTree(snapshots: Snapshots, env: Record<string, string>): Promise<string> {
  const trial = snapshots.newPath();
  try {
    await snapshots.git.run(["checkout-index", "--all", `--prefix=${trial}/`], { env, deadlineMs: WRITE_DEADLINE_MS });
    return (await snapshots.git.run(["write-tree"], { env })).trim();
  } finally {
    rmSync(trial, { recursive: true, force: true });
  }
}

/** Brings the index that `env` names, which holds the files as the run left them, up to date with the disk. */
async function changedSince(snapshots: Snapshots, steps: Step[], env: Record<string, string>): Promise<Step[]> {
  const input = listOf(steps.filter(({ after }) => after).map(({ path }) => path));
  await snapshots.git.run(["update-index", "-z", "--info-only", "--remove", "--stdin"], { env, input });
  const present = new Set(fieldsOf(await snapshots.git.run(["ls-files", "-z", "--stage"], { env })));
  const changed: Step[] = [];
  for (const step of steps) {
    const { path, after, largeAfter } = step;
    const isAsLeft = largeAfter
      ? await snapshots.stampIfLarge(path) === largeAfter
      : after
      ? present.has(`${after.join(" ")} 0\t${path}`)
      : (await snapshots.info(path))?.isDirectory ?? true;
    if (!isAsLeft) changed.push(step);
  }
  return changed;
}

function named(paths: string[]): string {
  const more = paths.length > MOST_NAMED ? `, and ${paths.length - MOST_NAMED} more` : "";
  return paths.slice(0, MOST_NAMED).join(", ") + more;
}

function refusal(reason: string, steps: Step[]): Failure {
  return new Failure("failed", `Nothing was undone. ${reason}: ${named(steps.map(({ path }) => asUtf8(path)))}.`);
}

/** `quote` sets off what is not our own words. */
export function undoneText({ files, savedIn }: TakenBack, quote = (text: string) => text): string {
  const count = `${files.length} ${files.length === 1 ? "file" : "files"}`;
  const saved = savedIn ? ` What was replaced is saved in ${quote(savedIn)}.` : "";
  return `Took back the changes to ${count}: ${named(files.map(({ path }) => quote(path)))}.${saved}`;
}

/** For the agent, which would otherwise build on work that is gone. */
export function undoneNote(paths: string[]): string {
  return `Note: I have undone the last changes that you made to these files, so read them anew: ${named(paths)}.`;
}
