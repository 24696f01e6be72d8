import { maskedJson } from "../common/masked_json.ts";
import { deleteTurn, insertEvent, type LedgerTurn } from "./events.ts";
import type { Database } from "./sqlite.ts";
import { markIncomplete, saveThread, type Thread, threadById } from "./threads.ts";

export interface ImportedThread {
  thread: Thread;
  complete: boolean;
  turns: LedgerTurn<unknown>[];
}

/**
 * Stores a thread from elsewhere, and says whether there was anything new in it.
 * One that was imported and has since been deleted does not come back.
 */
export function importThread(
  db: Database,
  gateway: string,
  { thread, complete, turns }: ImportedThread,
  mask: (text: string) => string,
): boolean {
  const { id, updatedAt } = thread;
  const earlier = db.get<{ at: number }>(
    "SELECT updated_at AS at FROM imports WHERE gateway = ? AND id = ?",
    gateway,
    id,
  );
  const present = threadById(db, gateway, id);
  if (earlier && (earlier.at >= updatedAt || !present)) return false;
  saveThread(db, gateway, {
    ...thread,
    title: thread.title && mask(thread.title),
    ...present && { key: present.key, cwd: present.cwd },
  });
  if (!complete) markIncomplete(db, gateway, id);
  for (const { id: turnId, at, events } of turns) {
    deleteTurn(db, gateway, id, turnId);
    for (const event of events) insertEvent(db, gateway, { threadId: id, turnId, at, json: maskedJson(event, mask) });
  }
  db.run("INSERT OR REPLACE INTO imports (gateway, id, updated_at) VALUES (?, ?, ?)", gateway, id, updatedAt);
  return true;
}
