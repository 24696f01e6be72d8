/** The tables `events` and `transcripts`. Both hold JSON that the ledger does not look into. */
import { type Database, storableTime } from "./sqlite.ts";

export interface LedgerTurn<Event> {
  id: string;
  /** When it began. */
  at: number;
  events: Event[];
}

export interface EventRow {
  threadId: string;
  turnId: string;
  at: number;
  json: string;
}

const THREAD = "(SELECT ref FROM threads WHERE gateway = ? AND id = ?)";

/** Gives the event's sequence number, or nothing if its thread has been deleted or its turn is sealed. */
export function insertEvent(
  db: Database,
  gateway: string,
  { threadId, turnId, at, json }: EventRow,
): number | undefined {
  return db.get<{ seq: number }>(
    `INSERT INTO events (thread, turn, at, json) SELECT ref, ?1, ?2, ?3 FROM threads WHERE gateway = ?4 AND id = ?5
     AND NOT EXISTS (SELECT 1 FROM events WHERE thread = ref AND turn = ?1 AND sealed = 1) RETURNING seq`,
    ...[turnId, storableTime(at), json, gateway, threadId],
  )?.seq;
}

export function replaceEvent(db: Database, seq: number, json: string): void {
  db.run("UPDATE events SET json = ? WHERE seq = ?", json, seq);
}

/**
 * Stores a whole turn in place of what there is of it, and seals it, so that no other window stores it again.
 * A first event that is there already stays: it is the prompt as its own window sent it.
 */
export function sealTurn(db: Database, gateway: string, row: Omit<EventRow, "json">, events: string[]): void {
  const ofTurn = `thread = ${THREAD} AND turn = ?`;
  const turn = [gateway, row.threadId, row.turnId];
  const { first, sealed } = db.get<{ first: number | null; sealed: number | null }>(
    `SELECT min(seq) AS first, max(sealed) AS sealed FROM events WHERE ${ofTurn}`,
    ...turn,
  )!;
  if (sealed) return;
  if (first !== null) db.run(`DELETE FROM events WHERE ${ofTurn} AND seq > ?`, ...turn, first);
  const added = events.slice(first === null ? 0 : 1).map((json) => insertEvent(db, gateway, { ...row, json }));
  db.run("UPDATE events SET sealed = 1 WHERE seq = ?", added.at(-1) ?? first);
}

export function deleteTurn(db: Database, gateway: string, threadId: string, turnId: string): void {
  db.run(`DELETE FROM events WHERE thread = ${THREAD} AND turn = ?`, gateway, threadId, turnId);
  db.run(`DELETE FROM transcripts WHERE thread = ${THREAD}`, gateway, threadId);
}

/** A thread's turns in the order in which they began, each with its events in the order in which they were stored. */
export function readTurns<Event>(db: Database, gateway: string, threadId: string): LedgerTurn<Event>[] {
  const rows = db.all<{ turn: string; at: number; json: string }>(
    `SELECT turn, at, json FROM events WHERE thread = ${THREAD} ORDER BY seq`,
    ...[gateway, threadId],
  );
  return [...Map.groupBy(rows, ({ turn }) => turn)]
    .map(([id, own]) => ({ id, at: own[0]!.at, events: own.map(({ json }) => JSON.parse(json) as Event) }))
    .sort((a, b) => a.at - b.at);
}

/** A copy of what the gateway had of a thread at its last load. It is only a cache, and the first thing to be trimmed. */
export function cacheTranscript(db: Database, gateway: string, threadId: string, json: string): void {
  db.run(
    `INSERT OR REPLACE INTO transcripts SELECT ref, octet_length(?1), ?1 FROM threads WHERE gateway = ?2 AND id = ?3`,
    ...[json, gateway, threadId],
  );
}

export function cachedTranscript(db: Database, gateway: string, threadId: string): unknown {
  const row = db.get<{ json: string }>(`SELECT json FROM transcripts WHERE thread = ${THREAD}`, gateway, threadId);
  return row && JSON.parse(row.json);
}
