/** Deletes closed sessions with all that is theirs, and what belongs to no session, after the configured time. */
import type { Store } from "./store.ts";

const DAY_MS = 86_400_000;
/** Bounds one transaction, during which the server does nothing else. */
const MOST_AT_ONCE = 20;
/** A retry must find its key, however soon sessions are deleted. */
const SHORTEST_KEY_LIFE_MS = 7 * DAY_MS;

/** Spares a session that a chat has yet to be told of, and one that an open session continues. */
const DELETABLE = `FROM acp_sessions AS old WHERE state = 'closed'
  AND NOT EXISTS (SELECT 1 FROM acp_events JOIN acp_delivery_checkpoint USING (conversation)
    WHERE session_id = old.id AND seq > event_seq)
  AND NOT EXISTS (SELECT 1 FROM acp_sessions WHERE state != 'closed' AND agent_session_id = old.agent_session_id)`;

/** The events of no session, such as replies in a chat. They may quote a session's answers and code. */
const DELIVERED_NOTES = `FROM acp_events AS note WHERE session_id IS NULL AND at <= ?
  AND NOT EXISTS (SELECT 1 FROM acp_delivery_checkpoint WHERE conversation = note.conversation AND event_seq < note.seq)`;

/** Spares the rule's own key, and each whose reply names a session that is still stored. */
const SPENT_KEYS = `FROM acp_idempotency WHERE at <= ? AND key != ?
  AND NOT EXISTS (SELECT 1 FROM acp_sessions WHERE id = result ->> '$.result.sessionId')`;

export class Retention {
  /** When a server first stated the rule. A session that was closed before then has its full time from then on. */
  readonly #since: number;

  /** `keepMs` is infinite to keep them all. */
  constructor(private readonly store: Store, private readonly keepMs: number) {
    this.#since = Number.isFinite(keepMs) ? store.once(this.#key, () => store.now()) : 0;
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
    const due = store.now() - this.keepMs;
    if (due < this.#since) return [];
    const ids = db.all<{ id: string }>(`SELECT id ${DELETABLE} AND active_at <= ? LIMIT ?`, due, MOST_AT_ONCE)
      .map(({ id }) => id);
    const hasNotes = db.get(`SELECT 1 ${DELIVERED_NOTES} AND conversation NOT NULL`, due) !== undefined;
    if (ids.length > 0 || hasNotes) this.#delete(ids, due);
    db.run(`DELETE ${SPENT_KEYS}`, Math.min(due, store.now() - SHORTEST_KEY_LIFE_MS), this.#key);
    db.exec("PRAGMA incremental_vacuum");
    return ids;
  }

  get #key(): string {
    return `retention of ${this.keepMs} ms`;
  }

  #delete(ids: string[], due: number): void {
    const { store, store: { db } } = this;
    store.atomically(() => {
      // SQLite would use the highest row's number again, and a checkpoint past it would skip the new event.
      store.append({}, { type: "note", text: ["Pruned.", ...ids].join(" ") });
      for (const id of ids) {
        db.run("DELETE FROM acp_events WHERE session_id = ?", id);
        db.run("DELETE FROM acp_runs WHERE session_id = ?", id);
        db.run("DELETE FROM acp_sessions WHERE id = ?", id);
      }
      db.run(`DELETE ${DELIVERED_NOTES} AND seq < (SELECT max(seq) FROM acp_events)`, due);
    });
  }
}
