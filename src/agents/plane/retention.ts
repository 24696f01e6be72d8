/** Deletes closed sessions, with their runs and events, once they have been kept for the configured time. */
import type { Store } from "./store.ts";

const DAY_MS = 86_400_000;
/** Bounds one transaction, during which the server does nothing else. */
const MOST_AT_ONCE = 20;

/** Spares a session that a chat has yet to be told of, and one that an open session continues. */
const DELETABLE = `FROM acp_sessions AS old WHERE state = 'closed'
  AND NOT EXISTS (SELECT 1 FROM acp_events JOIN acp_delivery_checkpoint USING (conversation)
    WHERE session_id = old.id AND seq > event_seq)
  AND NOT EXISTS (SELECT 1 FROM acp_sessions WHERE state != 'closed' AND agent_session_id = old.agent_session_id)`;

export class Retention {
  /** When a server first stated the rule. A session that was closed before then has its full time from then on. */
  readonly #since: number;

  /** `keepMs` is infinite to keep them all. */
  constructor(private readonly store: Store, private readonly keepMs: number) {
    this.#since = Number.isFinite(keepMs) ? store.once(`retention of ${keepMs} ms`, () => store.now()) : 0;
  }

  /** The rule, and when it next has an effect. */
  describe(): string {
    if (!Number.isFinite(this.keepMs)) return "Closed sessions are kept for good (acp.keepClosedDays).";
    const rule = `Closed sessions are deleted after ${this.keepMs / DAY_MS} days (acp.keepClosedDays).`;
    const sql = `SELECT count(*) AS count, min(active_at) AS oldest ${DELETABLE}`;
    const { count, oldest } = this.store.db.get<{ count: number; oldest: number }>(sql)!;
    if (count === 0) return rule;
    const day = new Date(Math.max(oldest, this.#since) + this.keepMs).toISOString().slice(0, 10);
    return `${rule} Of the ${count} now closed, the first goes on ${day}.`;
  }

  /** Gives the ids of the sessions that it has deleted. There may be more, if there were any. */
  prune(): string[] {
    const { store, store: { db } } = this;
    const closedBy = store.now() - this.keepMs;
    if (closedBy < this.#since) return [];
    const ids = db.all<{ id: string }>(`SELECT id ${DELETABLE} AND active_at <= ? LIMIT ?`, closedBy, MOST_AT_ONCE)
      .map(({ id }) => id);
    if (ids.length === 0) return ids;
    store.atomically(() => {
      // SQLite would use the highest row's number again, and a checkpoint past it would skip the new event.
      store.append({}, { type: "note", text: `Deleted the closed sessions ${ids.join(", ")}.` });
      for (const id of ids) {
        db.run("DELETE FROM acp_events WHERE session_id = ?", id);
        db.run("DELETE FROM acp_runs WHERE session_id = ?", id);
        db.run("DELETE FROM acp_sessions WHERE id = ?", id);
      }
    });
    db.exec("PRAGMA incremental_vacuum");
    return ids;
  }
}
