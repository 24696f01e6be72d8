/** The store as an editor sees it: the sessions that resume one another are one thread. */
import type { AgentSession, Run } from "../plane/records.ts";
import type { Store } from "../plane/store.ts";

/** Whether the sessions `a` and `b` are one thread. */
const SAME_THREAD = "(a.id = b.id OR a.agent_id = b.agent_id AND a.agent_session_id = b.agent_session_id)";
const THREAD = `SELECT b.id FROM acp_sessions AS a JOIN acp_sessions AS b ON ${SAME_THREAD} WHERE a.id = ?`;
/** Leaves room in an editor's panel for the agent's name. */
const LONGEST_TITLE_CHARS = 50;

export class History {
  constructor(readonly store: Store) {}

  /** The session in which the thread of `sessionId` goes on. */
  latest(sessionId: string): AgentSession | undefined {
    const row = this.store.db.get<{ id: string }>(`${THREAD} ORDER BY b.rowid DESC LIMIT 1`, sessionId);
    return row && this.store.session(row.id);
  }

  /** The latest session of each thread. The one that was active last comes first. */
  threads(): AgentSession[] {
    const sql = `SELECT id FROM acp_sessions WHERE rowid IN
      (SELECT max(rowid) FROM acp_sessions GROUP BY agent_id, coalesce(agent_session_id, id))
      ORDER BY active_at DESC, rowid DESC`;
    return this.store.db.all<{ id: string }>(sql).map(({ id }) => this.store.session(id)!);
  }

  /** One line that tells a thread from the others in an editor's list. */
  titleOf({ id, agentId, label }: AgentSession): string {
    const sql =
      `SELECT substr(prompt, 1, ?) AS text FROM acp_runs WHERE session_id IN (${THREAD}) ORDER BY seq LIMIT 1`;
    const opening = this.store.db.get<{ text: string }>(sql, LONGEST_TITLE_CHARS, id)?.text;
    return `${label ?? (opening?.trim().split("\n")[0]?.trim() || id)} (${agentId})`;
  }

  /** The oldest of the thread's runs that has left the queue, and is not among `known`. */
  nextRun(sessionId: string, known: ReadonlySet<string>): Run | undefined {
    const sql = `SELECT id FROM acp_runs WHERE session_id IN (${THREAD}) AND state != 'queued' ORDER BY seq`;
    const next = this.store.db.all<{ id: string }>(sql, sessionId).find(({ id }) => !known.has(id));
    return next && this.store.run(next.id);
  }

  /** Differs from its last value once another process has written to the store. */
  revision(): number {
    return this.store.db.get<{ data_version: number }>("PRAGMA data_version")!.data_version;
  }
}
