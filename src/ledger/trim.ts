/** Holds the ledger within its limits, oldest events first. */
import { DEFAULT_LIMITS, type GivenLimits, type LedgerLimits } from "./limits.ts";
import type { Database } from "./sqlite.ts";

/** A thread without events takes about 250 bytes, so this many keep the file bounded without being felt. */
const LISTED_PER_KEPT_THREAD = 50;
const FEWEST_LISTED = 10_000;

/** The file remembers a raised limit, so that a process without the flag does not drop what another was to keep. */
function settleLimits(db: Database, given: GivenLimits): LedgerLimits {
  const stored = db.all<{ name: string; value: number }>("SELECT name, value FROM limits");
  const settle = (name: keyof LedgerLimits) => {
    const [value, last] = [given[name], stored.find((row) => row.name === name)?.value];
    if (value !== undefined && value !== last) db.run("REPLACE INTO limits VALUES (?, ?)", name, value);
    return value ?? Math.max(DEFAULT_LIMITS[name], last ?? 0);
  };
  return { threads: settle("threads"), eventsPerThread: settle("eventsPerThread"), bytes: settle("bytes") };
}

/** Gives the number of events removed. Call it inside a transaction. */
export function trim(db: Database, given: GivenLimits): number {
  const limits = settleLimits(db, given);
  let removed = 0;
  const remove = (selection: string, ...values: number[]) => {
    const gone = db.all<{ thread: number }>(
      `DELETE FROM events WHERE seq IN (${selection}) RETURNING thread`,
      ...values,
    );
    for (const ref of new Set(gone.map(({ thread }) => thread))) {
      db.run("UPDATE threads SET complete = 0 WHERE ref = ?", ref);
    }
    removed += gone.length;
  };

  const kept = db.all<{ ref: number; count: number }>(
    "SELECT ref, event_count AS count FROM threads WHERE event_count > 0 ORDER BY updated_at DESC",
  );
  kept.forEach(({ ref, count }, rank) => {
    const excess = rank < limits.threads ? count - limits.eventsPerThread : count;
    if (excess > 0) remove("SELECT seq FROM events WHERE thread = ? ORDER BY at, seq LIMIT ?", ref, excess);
  });

  const total = () =>
    db.get<{ bytes: number }>("SELECT total(event_bytes) AS bytes FROM threads WHERE event_count > 0")!.bytes;
  // An event that can never fit must not push all the others out first.
  if (total() > limits.bytes) remove("SELECT seq FROM events WHERE octet_length(json) > ?", limits.bytes);
  for (let excess = total() - limits.bytes; excess > 0; excess = total() - limits.bytes) {
    const oldest = db.all<{ bytes: number }>(
      "SELECT octet_length(json) AS bytes FROM events ORDER BY at, seq LIMIT 500",
    );
    if (oldest.length === 0) break;
    const enough = oldest.findIndex(({ bytes }) => (excess -= bytes) <= 0) + 1 || oldest.length;
    remove("SELECT seq FROM events ORDER BY at, seq LIMIT ?", enough);
  }

  // A transcript has only the room that events leave, and goes with any that its thread has lost to a limit.
  let room = limits.bytes - total();
  const cached = db.all<{ ref: number; bytes: number; complete: number }>(
    "SELECT ref, bytes, complete FROM transcripts JOIN threads ON ref = thread ORDER BY updated_at DESC",
  );
  let dropped = 0;
  for (const { ref, bytes, complete } of cached) {
    if (complete && bytes <= room) room -= bytes;
    else dropped += db.run("DELETE FROM transcripts WHERE thread = ?", ref);
  }

  const mostListed = Math.max(FEWEST_LISTED, limits.threads * LISTED_PER_KEPT_THREAD);
  const surplus = db.get<{ count: number }>("SELECT count(*) AS count FROM threads")!.count - mostListed;
  if (surplus > 0) {
    db.run(
      `DELETE FROM threads WHERE ref IN
        (SELECT ref FROM threads WHERE event_count = 0 ORDER BY title NOT NULL, updated_at LIMIT ?)`,
      surplus,
    );
  }
  if (removed + dropped > 0) db.exec("PRAGMA incremental_vacuum");
  return removed;
}

/** Gives free pages and the write-ahead log back to the disk. */
export function shrink(db: Database): void {
  db.exec("PRAGMA incremental_vacuum", "PRAGMA wal_checkpoint(TRUNCATE)");
}
