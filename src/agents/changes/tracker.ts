/** Finds what each run changes, by a snapshot before it and one after. */
import { rmSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../common/errors.ts";
import { pathWithin } from "../../common/paths.ts";
import type { Changes } from "./changes.ts";
import { Snapshots } from "./snapshots.ts";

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
    const snapshots = new Snapshots(folder, scratch, this.environment);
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
