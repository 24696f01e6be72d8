/** The ledger's file, whatever state it is in. A damaged one is set aside, and a new one takes its place. */
import { Failure, messageOf } from "../common/errors.ts";
import { isFile } from "../common/paths.ts";
import { ledgerPath, openLedger, successorOf } from "./schema.ts";
import { type Database, isBusy, isDamage } from "./sqlite.ts";

export interface LedgerFileOptions {
  directory: string;
  /** How long a call may block on a lock. */
  busyMs: number;
  warn(message: string): void;
  os?: typeof Deno.build.os;
}

export class LedgerFile {
  #path: string;
  #db: Database | undefined;
  #inode: number | null | undefined;

  constructor(private readonly options: LedgerFileOptions) {
    this.#path = ledgerPath(options.directory);
  }

  /** Throws a `Failure` whose cause is SQLite's error. `db` is another object once the file has been replaced. */
  use<Result>(work: (db: Database) => Result, mayStartAnew = true): Result {
    try {
      return work(this.#open());
    } catch (error) {
      if (error instanceof Failure) throw error;
      if (isDamage(error) && mayStartAnew && this.#setAside()) return this.use(work, false);
      const remedy = isBusy(error)
        ? "Close the program that holds it."
        : "Check its folder and disk, or give another --ledger-dir.";
      throw new Failure("failed", `Cannot use ${this.#path}: ${messageOf(error)}.`, remedy, { cause: error });
    }
  }

  close(): void {
    this.#db?.close();
    this.#db = undefined;
  }

  [Symbol.dispose](): void {
    this.close();
  }

  /** There, a file that another window has open cannot be renamed. */
  get #isOnWindows(): boolean {
    return (this.options.os ?? Deno.build.os) === "windows";
  }

  #open(): Database {
    if (this.#isOnWindows && isFile(successorOf(this.#path))) this.close();
    if (!this.#db) this.#path = ledgerPath(this.options.directory);
    const inode = this.#inodeOnDisk();
    // Another process has set the file aside, or the user has removed it.
    if (inode !== this.#inode) this.close();
    this.#inode = inode;
    this.#db ??= openLedger(this.options.directory, this.options.busyMs);
    this.#inode ??= this.#inodeOnDisk();
    return this.#db;
  }

  #inodeOnDisk(): number | null | undefined {
    try {
      return Deno.statSync(this.#path).ino;
    } catch {
      return undefined;
    }
  }

  #setAside(): boolean {
    const aside = `${this.#path}.damaged-${Date.now()}`;
    this.close();
    // Another process may have been first, and the file at this path is then a healthy one.
    if (this.#inodeOnDisk() !== this.#inode) return true;
    for (const suffix of ["-wal", "-shm", ""]) {
      try {
        Deno.renameSync(this.#path + suffix, aside + suffix);
      } catch (error) {
        if (!(error instanceof Deno.errors.NotFound)) return this.#isOnWindows && this.#leaveBehind();
      }
    }
    return this.#tell(aside);
  }

  #leaveBehind(): boolean {
    try {
      Deno.openSync(successorOf(this.#path), { write: true, createNew: true }).close();
    } catch (error) {
      return error instanceof Deno.errors.AlreadyExists;
    }
    return this.#tell(this.#path);
  }

  #tell(kept: string): true {
    this.options.warn(
      `The ledger was damaged. It is kept as ${kept}, and a new one is in use. Old threads load from the gateway.`,
    );
    return true;
  }
}

export const COMMAND_BUSY_MS = 5_000;

/** For a command, which unlike a conversation can wait for a lock, and has a terminal to tell. */
export function ledgerForCommand(directory: string): LedgerFile {
  return new LedgerFile({
    directory,
    busyMs: COMMAND_BUSY_MS,
    warn: (message) => console.error("claw-acp: %s", message),
  });
}
