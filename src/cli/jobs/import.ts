/** Copies the threads of `openclaw acp` into the ledger. Its worker may read those files, and has no network. */
import { importThread } from "../../ledger/import.ts";
import type { LedgerLimits } from "../../ledger/limits.ts";
import { readOpenClawLedger } from "../../ledger/openclaw_ledger.ts";
import { withLedger } from "../../ledger/schema.ts";
import { trim } from "../../ledger/trim.ts";
import { type Latch, open } from "../../sandbox/latch.ts";
import { reportFailure } from "../exit.ts";
import { importedThreadOf } from "./foreign_thread.ts";

export interface ImportJob {
  sources: string[];
  gateway: string;
  directory: string;
  limits: LedgerLimits;
  /** Beside a bridge: the file that says the first import is done, and the latch that its sessions wait on. */
  marker?: string;
  done?: Latch;
}

export async function run(job: ImportJob): Promise<number> {
  let status = 0;
  try {
    for (const source of job.sources) {
      try {
        const summary = await importFile(source, job);
        // Beside a bridge, stdout is the editor's.
        if (!job.done) console.log("%s", summary);
      } catch (error) {
        status = reportFailure(error);
      }
    }
    if (job.marker && status === 0) Deno.writeTextFileSync(job.marker, "");
    return status;
  } finally {
    if (job.done) open(job.done);
  }
}

async function importFile(source: string, { gateway, directory, limits }: ImportJob): Promise<string> {
  const { threads, unreadable } = await readOpenClawLedger(source, directory);
  const imported = withLedger(directory, (db) => {
    // One thread at a time, so that a bridge never waits long for the lock.
    const fresh = threads.map(importedThreadOf).filter((each) => db.transaction(() => importThread(db, gateway, each)));
    db.transaction(() => trim(db, limits), { durable: true });
    return fresh.length;
  });
  const skipped = unreadable > 0 ? ` ${unreadable} could not be read.` : "";
  return `Imported ${imported} of ${threads.length} threads from ${source} for ${gateway}.${skipped}`;
}
