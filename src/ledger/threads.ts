/** The `threads` table. */
import { type Database, storableTime } from "./sqlite.ts";

export interface Thread {
  id: string;
  /** The gateway's session key. */
  key: string;
  cwd: string;
  title?: string;
  createdAt: number;
  updatedAt: number;
  /** Where the session's tools run and how they are guarded, to set again after a reset. */
  placement?: {
    folder?: string;
    root?: string;
    permissionMode?: string;
    /** To a lent project. */
    access?: { mode: string; always: readonly string[] };
  };
  /** What the session had cost at a time of the gateway's, so that its past need not be read to tell. */
  spent?: { at: number; costUsd: number };
}

export interface StoredThread extends Thread {
  gateway: string;
  /** False once it has lost events to a limit. */
  complete: boolean;
  events: number;
}

type Row = Omit<StoredThread, "title" | "complete" | "placement" | "spent"> & {
  title: string | null;
  complete: number;
  placement: string | null;
  spent: string | null;
};

function select(db: Database, condition: string, ...values: string[]): StoredThread[] {
  return db.all<Row>(
    `SELECT gateway, id, key, cwd, title, created_at AS createdAt, updated_at AS updatedAt, complete, placement,
       spent, event_count AS events
     FROM threads WHERE ${condition} ORDER BY updated_at DESC`,
    ...values,
  ).map(({ spent, ...row }) => ({
    ...row,
    ...spent && { spent: JSON.parse(spent) },
    title: row.title ?? undefined,
    complete: row.complete === 1,
    placement: JSON.parse(row.placement ?? "null") ?? undefined,
  }));
}

/** An editor opens a thread for every window, and most are never prompted. Those load, but are not listed. */
const WAS_USED = "(event_count > 0 OR NOT complete OR title NOT NULL)";

export const allThreads = (db: Database): StoredThread[] => select(db, WAS_USED);

export const threadsOf = (db: Database, gateway: string): StoredThread[] =>
  select(db, `gateway = ? AND ${WAS_USED}`, gateway);

export const threadById = (db: Database, gateway: string, id: string): StoredThread | undefined =>
  select(db, "gateway = ? AND id = ?", gateway, id)[0];

export const threadByKey = (db: Database, gateway: string, key: string): StoredThread | undefined =>
  select(db, `gateway = ? AND key = ? AND ${WAS_USED}`, gateway, key)[0];

export function saveThread(db: Database, gateway: string, thread: Thread): void {
  const { id, key, cwd, title, createdAt, updatedAt, placement, spent } = thread;
  db.run(
    `INSERT INTO threads (gateway, id, key, cwd, title, created_at, updated_at, placement, spent)
     VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)
     ON CONFLICT (gateway, id) DO UPDATE SET key = excluded.key, cwd = excluded.cwd,
       title = coalesce(title, excluded.title), updated_at = max(updated_at, excluded.updated_at),
       placement = coalesce(excluded.placement, placement), spent = coalesce(excluded.spent, spent)`,
    ...[gateway, id, key, cwd, title ?? null, storableTime(createdAt), storableTime(updatedAt)],
    ...[placement, spent].map((value) => value ? JSON.stringify(value) : null),
  );
}

export function setTitle(db: Database, gateway: string, id: string, title: string): void {
  db.run("UPDATE threads SET title = ? WHERE gateway = ? AND id = ?", title, gateway, id);
}

export function markIncomplete(db: Database, gateway: string, id: string): void {
  db.run("UPDATE threads SET complete = 0 WHERE gateway = ? AND id = ?", gateway, id);
}

export function deleteThread(db: Database, gateway: string, id: string): void {
  db.run("DELETE FROM threads WHERE gateway = ? AND id = ?", gateway, id);
}

/** Of every gateway. Gives how many there were. */
export function deleteThreadsBefore(db: Database, time: number): number {
  return db.run("DELETE FROM threads WHERE updated_at < ?", time);
}
