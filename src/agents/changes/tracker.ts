/** Finds what each run changes in a git repository, by a snapshot before it and one after, and can take that back. */
import { existsSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { Failure, messageOf } from "../../common/errors.ts";
import { pathWithin } from "../../common/paths.ts";
import { Sequence } from "../../common/waiting.ts";
import type { Changes, KnownChanges } from "./changes.ts";
import { type Snapshot, Snapshots } from "./snapshots.ts";
import { keepVersions, type Step, stepsOf, takeBack, type TakenBack } from "./undo.ts";

/** Has a folder for each session, with a folder for its last run that changed files. */
const KEPT = "kept";
/** Has a folder for each session, with a folder of the replaced files for each run that was undone. */
const UNDONE = "undone";
const STEPS = "steps.json";

interface RunName {
  sessionId: string;
  id: string;
}

const remove = (path: string) => rmSync(path, { recursive: true, force: true });
const overlap = (one: string, other: string) => Boolean(pathWithin(one, other) ?? pathWithin(other, one));

export class ChangeTracker {
  readonly #running = new Set<{ folder: string; shared: boolean }>();
  readonly #undos = new Sequence();

  /** `directory` is a folder for this alone. The snapshots that an earlier server left there are removed. */
  constructor(private readonly directory: string, private readonly environment: Record<string, string>) {
    mkdirSync(directory, { recursive: true, mode: 0o700 });
    for (const name of readdirSync(directory)) if (name !== KEPT && name !== UNDONE) remove(join(directory, name));
  }

  /**
   * Does `work`, and gives its result with what changed in `folder` meanwhile. It throws only what `work` throws.
   * With a `name`, the changes can be undone until the session makes others.
   */
  async during<Result>(folder: string, work: () => Promise<Result>, name?: RunName): Promise<[Result, Changes]> {
    const run = { folder, shared: false };
    await this.#undos.run(() => {
      for (const other of this.#running) if (overlap(folder, other.folder)) run.shared = other.shared = true;
      this.#running.add(run);
    });
    const scratch = join(this.directory, crypto.randomUUID());
    // Git LFS would copy each file that it is shown into the repository.
    const snapshots = new Snapshots(folder, scratch, this.environment, [`lfs.storage=${scratch}`]);
    try {
      const taking = snapshots.take();
      await Promise.allSettled([taking]);
      const result = await work();
      const changes = await taking.then(async (before) => ({
        ...await this.#changesSince(before, snapshots, name),
        ...run.shared && { shared: true },
      })).catch((error) => ({ unknown: messageOf(error) }));
      return [result, changes];
    } finally {
      this.#running.delete(run);
      remove(scratch);
    }
  }

  /** No run begins meanwhile. */
  undo(folder: string, name: RunName): Promise<TakenBack> {
    return this.#undos.run(async () => {
      if (this.#running.values().some((run) => overlap(folder, run.folder))) {
        throw new Failure("failed", "Nothing was undone: a run is under way in that folder.", "Wait, or cancel it.");
      }
      const kept = this.#keptOf(name);
      if (!existsSync(join(kept, STEPS))) {
        throw new Failure("not_found", "The last changes have been taken back already, or were not kept.");
      }
      const steps: Step[] = JSON.parse(await Deno.readTextFile(join(kept, STEPS)));
      const savedIn = join(this.directory, UNDONE, name.sessionId, name.id);
      const takenBack = await takeBack(new Snapshots(folder, kept, this.environment), steps, savedIn);
      remove(join(this.directory, KEPT, name.sessionId));
      return takenBack;
    });
  }

  forget(sessionId: string): void {
    for (const part of [KEPT, UNDONE]) remove(join(this.directory, part, sessionId));
  }

  async #changesSince(before: Snapshot, snapshots: Snapshots, name?: RunName): Promise<KnownChanges> {
    const after = await snapshots.take(before);
    const { changes, differences } = await snapshots.compare(before, after);
    const steps = stepsOf(differences, before, after);
    // The changes are worth telling even if they cannot be kept, which an undo then says.
    if (name && steps.length > 0) await this.#keep(name, snapshots, steps).catch(() => {});
    return changes;
  }

  async #keep(name: RunName, snapshots: Snapshots, steps: Step[]): Promise<void> {
    remove(join(this.directory, KEPT, name.sessionId));
    await keepVersions(snapshots, steps, join(this.#keptOf(name), "objects"));
    await Deno.writeTextFile(join(this.#keptOf(name), STEPS), JSON.stringify(steps));
  }

  #keptOf({ sessionId, id }: RunName): string {
    return join(this.directory, KEPT, sessionId, id);
  }
}
