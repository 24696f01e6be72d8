/** The ledger's tables. A released migration never changes: a new format is a new entry at the end. */
import { basename, dirname, join } from "../common/builtins.ts";
import { Database } from "./sqlite.ts";

const MIGRATIONS = [
  `CREATE TABLE threads (
    ref INTEGER PRIMARY KEY AUTOINCREMENT,
    gateway TEXT NOT NULL,
    id TEXT NOT NULL,
    key TEXT NOT NULL,
    cwd TEXT NOT NULL,
    title TEXT,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    complete INTEGER NOT NULL DEFAULT 1,
    event_count INTEGER NOT NULL DEFAULT 0,
    event_bytes INTEGER NOT NULL DEFAULT 0,
    UNIQUE (gateway, id)
  ) STRICT;
  CREATE INDEX threads_by_key ON threads (gateway, key);
  CREATE INDEX threads_with_events ON threads (updated_at, event_count, event_bytes) WHERE event_count > 0;

  CREATE TABLE events (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    thread INTEGER NOT NULL REFERENCES threads ON DELETE CASCADE,
    turn TEXT NOT NULL,
    at INTEGER NOT NULL,
    json TEXT NOT NULL
  ) STRICT;
  CREATE INDEX events_by_thread ON events (thread, at);
  CREATE INDEX events_by_age ON events (at);

  CREATE TRIGGER event_added AFTER INSERT ON events BEGIN
    UPDATE threads SET event_count = event_count + 1, event_bytes = event_bytes + octet_length(new.json)
    WHERE ref = new.thread;
  END;
  CREATE TRIGGER event_grown AFTER UPDATE OF json ON events BEGIN
    UPDATE threads SET event_bytes = event_bytes + octet_length(new.json) - octet_length(old.json)
    WHERE ref = new.thread;
  END;
  CREATE TRIGGER event_removed AFTER DELETE ON events BEGIN
    UPDATE threads SET event_count = event_count - 1, event_bytes = event_bytes - octet_length(old.json)
    WHERE ref = old.thread;
  END;

  CREATE TABLE imports (
    gateway TEXT NOT NULL,
    id TEXT NOT NULL,
    updated_at INTEGER NOT NULL,
    PRIMARY KEY (gateway, id)
  ) STRICT;`,

  `ALTER TABLE threads ADD COLUMN placement TEXT;
  ALTER TABLE events ADD COLUMN sealed INTEGER NOT NULL DEFAULT 0;
  CREATE INDEX events_by_turn ON events (thread, turn, sealed);`,

  `ALTER TABLE threads ADD COLUMN spent TEXT;
  CREATE TABLE transcripts (
    thread INTEGER PRIMARY KEY REFERENCES threads ON DELETE CASCADE,
    bytes INTEGER NOT NULL,
    json TEXT NOT NULL
  ) STRICT;`,

  `CREATE TABLE limits (name TEXT PRIMARY KEY, value REAL NOT NULL) STRICT;`,
];

const FILE_NAME = /^ledger(?:-([1-9]\d*))?\.sqlite$/;
const numberOf = (name: string) => Number(name.match(FILE_NAME)?.[1] ?? 1);

/** The file that takes over from a damaged one which cannot be renamed. */
export function successorOf(path: string): string {
  return join(dirname(path), `ledger-${numberOf(basename(path)) + 1}.sqlite`);
}

/** The last of the successors, if there are any. */
export function ledgerPath(directory: string): string {
  const later = (latest: string, name: string) => numberOf(name) > numberOf(latest) ? name : latest;
  return join(directory, namesIn(directory).reduce(later, "ledger.sqlite"));
}

function namesIn(directory: string): string[] {
  try {
    return [...Deno.readDirSync(directory)].map(({ name }) => name);
  } catch {
    return []; // Opening the ledger names the fault.
  }
}

export function openLedger(directory: string, busyMs: number): Database {
  return new Database(ledgerPath(directory), MIGRATIONS, busyMs);
}
