/** Copies the threads of `openclaw acp` into the ledger. Its worker may read those files, and has no network. */
import { maskSecrets } from "../../common/errors.ts";
import { importThread } from "../../ledger/import.ts";
import { COMMAND_BUSY_MS, type LedgerFile, ledgerForCommand } from "../../ledger/ledger_file.ts";
import type { GivenLimits } from "../../ledger/limits.ts";
import { readOpenClawLedger, removeAbandonedCopies } from "../../ledger/openclaw_ledger.ts";
import { openLedger } from "../../ledger/schema.ts";
import { trim } from "../../ledger/trim.ts";
import { type Latch, open } from "../../sandbox/workers.ts";
import { reportFailure } from "../exit.ts";
import { importedThreadOf } from "../openclaw_thread.ts";
import { serveAsWorker } from "../worker.ts";

export interface ImportJob {
  sources: string[];
  gateway: string;
  secrets: string[];
  directory: string;
  limits: GivenLimits;
  /** Beside a bridge: the file that says the first import is done, and the latch that its sessions wait on. */
  marker?: string;
  done?: Latch;
}

export async function run(job: ImportJob): Promise<number> {
  try {
    // A bridge tells of the ledger's faults itself, and in the editor. So its import is put off without a word.
    if (job.done && !opens(job.directory)) return 1;
    return await importAll(job);
  } finally {
    if (job.done) open(job.done);
  }
}

function opens(directory: string): boolean {
  try {
    openLedger(directory, COMMAND_BUSY_MS).close();
    return true;
  } catch {
    return false;
  }
}

async function importAll(job: ImportJob): Promise<number> {
  using ledger = ledgerForCommand(job.directory);
  ledger.use(() => removeAbandonedCopies(job.directory));
  let status = 0;
  for (const source of job.sources) {
    try {
      const summary = await importFile(source, ledger, job);
      // Beside a bridge, stdout is the editor's.
      if (!job.done) console.log("%s", summary);
    } catch (error) {
      status = reportFailure(error);
    }
  }
  if (job.marker && status === 0) Deno.writeTextFileSync(job.marker, "");
  return status;
}

async function importFile(source: string, ledger: LedgerFile, job: ImportJob): Promise<string> {
  const { gateway, secrets, directory, limits } = job;
  const mask = (text: string) => maskSecrets(text, secrets);
  const { threads, unreadable } = await readOpenClawLedger(source, directory);
  const imported = ledger.use((db) => {
    // One thread at a time, so that a bridge never waits long for the lock.
    const fresh = threads.map(importedThreadOf).filter((each) =>
      db.transaction(() => importThread(db, gateway, each, mask))
    );
    db.transaction(() => trim(db, limits), { durable: true });
    return fresh.length;
  });
  const skipped = unreadable > 0 ? ` ${unreadable} could not be read.` : "";
  return `Imported ${imported} of ${threads.length} threads from ${source} for ${gateway}.${skipped}`;
}

serveAsWorker(run);
