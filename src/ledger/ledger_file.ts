/** The ledger's file for a caller who must go on whatever state it is in. */
import { Failure, messageOf } from "../errors.ts";
import { ledgerPath, openLedger } from "./schema.ts";
import { type Database, isBusy, isDamage } from "./sqlite.ts";

/** SQLite blocks the thread while it waits for a lock, and with it every stream. Longer waits are retries. */
const BUSY_MS = 5;

export type Attempt<Result> = { result: Result } | { fault: "busy" | "broken" };

export class LedgerFile {
  #db: Database | undefined;
  #inode: number | null | undefined;
  #warned = false;

  constructor(private readonly directory: string, private readonly warn: (message: string) => void) {}

  /** Never throws. A damaged file is set aside, and `work` is tried on a new one. */
  attempt<Result>(work: (db: Database) => Result, mayStartAnew = true): Attempt<Result> {
    try {
      if (!this.#db) this.#inode = this.#inodeOnDisk();
      this.#db ??= openLedger(this.directory, BUSY_MS);
      this.#inode ??= this.#inodeOnDisk();
      return { result: work(this.#db) };
    } catch (error) {
      if (isBusy(error)) return { fault: "busy" };
      const damaged = isDamage(error) || error instanceof SyntaxError;
      if (damaged && mayStartAnew && this.#setAside()) return this.attempt(work, false);
      this.report(
        error instanceof Failure ? error.message : `Cannot use ${ledgerPath(this.directory)}: ${messageOf(error)}.`,
      );
      return { fault: "broken" };
    }
  }

  /** Says once that threads are not being saved. */
  report(cause: string): void {
    if (!this.#warned) this.warn(`${cause} The conversation goes on, and the gateway keeps its history.`);
    this.#warned = true;
  }

  close(): void {
    this.#db?.close();
    this.#db = undefined;
  }

  #inodeOnDisk(): number | null | undefined {
    try {
      return Deno.statSync(ledgerPath(this.directory)).ino;
    } catch {
      return undefined;
    }
  }

  #setAside(): boolean {
    const path = ledgerPath(this.directory);
    const aside = `${path}.damaged-${Date.now()}`;
    this.close();
    // Another bridge may have been first, and the file at this path is then a healthy one.
    if (this.#inodeOnDisk() !== this.#inode) return true;
    for (const suffix of ["-wal", "-shm", ""]) {
      try {
        Deno.renameSync(path + suffix, aside + suffix);
      } catch (error) {
        if (!(error instanceof Deno.errors.NotFound)) return false;
      }
    }
    this.warn(
      `The ledger was damaged. It is kept as ${aside}, and a new one is in use. Old threads load from the gateway.`,
    );
    return true;
  }
}
