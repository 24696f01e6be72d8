/** The control plane's state. It is the only truth: all that is in memory can be rebuilt from it. */
import type { ContentBlock } from "../../client/attachments.ts";
import { maskedJson } from "../../common/masked_json.ts";
import type { Database } from "../../ledger/sqlite.ts";
import type { Worktree } from "../changes/worktrees.ts";
import type { Settings } from "../runtime/runtime.ts";
import {
  type AgentSession,
  type Binding,
  type NewBinding,
  type PlaneEvent,
  type Run,
  RUN_TRANSITIONS,
  type RunState,
  SESSION_TRANSITIONS,
  type SessionState,
  sourcesOf,
  type StoredEvent,
  type StoredRequest,
} from "./records.ts";

const SESSIONS = `SELECT id, agent_id AS agentId, mode, cwd, label, state, closing, error,
  agent_session_id AS agentSessionId, adopted, process, worktree, created_at AS createdAt, active_at AS activeAt
  FROM acp_sessions`;
const RUNS = `SELECT id, session_id AS sessionId, prompt, reply_to AS replyTo, state, error, created_at AS createdAt
  FROM acp_runs`;
const BINDINGS = `SELECT conversation, session_id AS sessionId, kind, created_at AS createdAt, active_at AS activeAt
  FROM acp_bindings`;
const EVENTS = "SELECT seq, session_id AS sessionId, run_id AS runId, conversation, at, json FROM acp_events";
const PAGE_EVENTS = 200;

type NewSession =
  & Pick<AgentSession, "id" | "agentId" | "mode" | "cwd" | "label" | "agentSessionId">
  & Partial<Pick<AgentSession, "adopted" | "worktree">>;
type EventScope = Partial<Pick<StoredEvent, "sessionId" | "runId" | "conversation">>;

export class Store {
  readonly #listeners = new Set<() => void>();
  #inTransaction = false;

  /** `mask` takes secrets out of each event. One that was streamed in context needs it again where they are joined. */
  constructor(readonly db: Database, readonly mask: (text: string) => string, readonly now = Date.now) {}

  /** `listener` is called after each commit. */
  watch(listener: () => void): Disposable {
    this.#listeners.add(listener);
    return { [Symbol.dispose]: () => this.#listeners.delete(listener) };
  }

  /** One transaction, or a part of the one that is open. */
  atomically<Result>(work: () => Result, { durable = true } = {}): Result {
    if (this.#inTransaction) return this.#part(work);
    this.#inTransaction = true;
    try {
      return this.db.transaction(work, { durable });
    } finally {
      this.#inTransaction = false;
      for (const listener of this.#listeners) queueMicrotask(listener);
    }
  }

  /** Does `work` once for `key`, and gives a retry the first result. Work that throws leaves no trace. */
  once<Result>(key: string, work: () => Result): Result {
    return this.atomically(() => {
      const earlier = this.earlier<Result>(key);
      if (earlier) return earlier.result;
      const result = work();
      this.db.run("INSERT INTO acp_idempotency VALUES (?, ?, ?)", key, JSON.stringify({ result }), this.now());
      return result;
    });
  }

  earlier<Result>(key: string): { result: Result } | undefined {
    const row = this.db.get<{ result: string }>("SELECT result FROM acp_idempotency WHERE key = ?", key);
    return row && JSON.parse(row.result);
  }

  session(id: string): AgentSession | undefined {
    return this.#sessions("id = ?", id)[0];
  }

  /** The open one, or else the last that had it. */
  sessionLabelled(label: string): AgentSession | undefined {
    return this.#sessions("label = ? ORDER BY rowid DESC LIMIT 1", label)[0];
  }

  /** The last that the agent's own id stood for. One that failed to take it up may have had the wrong agent or folder. */
  sessionKnownAs(agentSessionId: string): AgentSession | undefined {
    const condition = "agent_session_id = ? AND (NOT adopted OR state = 'creating')";
    return this.#sessions(`${condition} ORDER BY rowid DESC LIMIT 1`, agentSessionId)[0];
  }

  /** The one that closed last comes first. */
  closedSessions(): AgentSession[] {
    return this.#sessions("state = 'closed' ORDER BY active_at DESC");
  }

  openSessions(): AgentSession[] {
    return this.#sessions("state != 'closed' ORDER BY created_at");
  }

  addSession({ id, agentId, mode, cwd, label, agentSessionId, adopted = 0, worktree }: NewSession): void {
    this.db.run(
      `INSERT INTO acp_sessions (id, agent_id, mode, cwd, label, agent_session_id, adopted, began_elsewhere,
         state, created_at, active_at)
       VALUES (?, ?, ?, ?, ?, ?, ?, ?, 'creating', ?, ?)`,
      ...[id, agentId, mode, cwd, label, agentSessionId, adopted, adopted, this.now(), this.now()],
    );
    if (worktree) this.setWorktree(id, worktree);
  }

  setWorktree(id: string, worktree: Worktree): void {
    this.db.run("UPDATE acp_sessions SET worktree = ? WHERE id = ?", JSON.stringify(worktree), id);
  }

  /** Whether the agent's session with this id was begun by the server, or is open in it. */
  isOurs(agentSessionId: string): boolean {
    const sql = `SELECT NOT max(began_elsewhere) OR max(state != 'closed') AS ours FROM acp_sessions
      WHERE agent_session_id = ?`;
    return this.db.get<{ ours: number | null }>(sql, agentSessionId)?.ours === 1;
  }

  /** The conversation that was last told anything of a session. */
  lastConversationOf(id: string): string | undefined {
    const sql = "SELECT conversation FROM acp_events WHERE session_id = ? AND conversation NOT NULL ORDER BY seq DESC";
    return this.db.get<{ conversation: string }>(`${sql} LIMIT 1`, id)?.conversation;
  }

  moveSession(id: string, to: SessionState, error: string | null = null): void {
    this.#move("acp_sessions", id, sourcesOf(SESSION_TRANSITIONS, to), to, error);
    this.db.run("UPDATE acp_sessions SET active_at = ? WHERE id = ?", this.now(), id);
    this.db.run("UPDATE acp_bindings SET active_at = ? WHERE session_id = ?", this.now(), id);
  }

  markClosing(id: string): void {
    this.db.run("UPDATE acp_sessions SET closing = 1 WHERE id = ?", id);
  }

  setProcess(id: string, process: string | null): void {
    this.db.run("UPDATE acp_sessions SET process = ? WHERE id = ?", process, id);
  }

  setAgentSessionId(id: string, agentSessionId: string): void {
    this.db.run("UPDATE acp_sessions SET agent_session_id = ?, adopted = 0 WHERE id = ?", agentSessionId, id);
  }

  /** What the session's next run is to have. */
  settingsOf(id: string): Settings {
    return this.#json("SELECT settings AS json FROM acp_sessions WHERE id = ?", id);
  }

  /** Leaves the other kinds as they are. */
  setSettings(id: string, changed: Settings): void {
    const settings = JSON.stringify({ ...this.settingsOf(id), ...changed });
    this.db.run("UPDATE acp_sessions SET settings = ? WHERE id = ?", settings, id);
  }

  /** The kinds of call that have been approved for the whole session. */
  approvedKinds(id: string): string[] {
    return this.#json("SELECT approved AS json FROM acp_sessions WHERE id = ?", id);
  }

  approveKind(id: string, kind: string): void {
    this.db.run("UPDATE acp_sessions SET approved = json_insert(approved, '$[#]', ?) WHERE id = ?", kind, id);
  }

  /** Whether a run has ended in any session that stands for the agent's own `agentSessionId`. */
  hasHistory(agentSessionId: string): boolean {
    const sql = `SELECT 1 FROM acp_runs WHERE state NOT IN ('queued', 'running')
      AND session_id IN (SELECT id FROM acp_sessions WHERE agent_session_id = ?)`;
    return this.db.get(sql, agentSessionId) !== undefined;
  }

  run(id: string): Run | undefined {
    return this.db.get(`${RUNS} WHERE id = ?`, id);
  }

  /** Oldest first. */
  runs(sessionId: string, state: RunState): Run[] {
    return this.db.all(`${RUNS} WHERE session_id = ? AND state = ? ORDER BY seq`, sessionId, state);
  }

  /** How many are running or queued. */
  unfinishedRuns(sessionId: string): number {
    return this.runs(sessionId, "running").length + this.runs(sessionId, "queued").length;
  }

  firstRun(sessionId: string): Run | undefined {
    return this.db.get(`${RUNS} WHERE session_id = ? ORDER BY seq LIMIT 1`, sessionId);
  }

  /** The latest that has begun. */
  lastRun(sessionId: string): Run | undefined {
    return this.db.get(
      `${RUNS} WHERE session_id = ? AND state != 'queued' ORDER BY state = 'running' DESC, seq DESC LIMIT 1`,
      sessionId,
    );
  }

  addRun({ id, sessionId, prompt, replyTo }: Pick<Run, "id" | "sessionId" | "prompt" | "replyTo">): void {
    this.db.run(
      "INSERT INTO acp_runs (id, session_id, prompt, reply_to, state, created_at) VALUES (?, ?, ?, ?, 'queued', ?)",
      ...[id, sessionId, prompt, replyTo, this.now()],
    );
  }

  /** A run's text, and then its attachments. */
  promptOf({ id, prompt: text }: Run): ContentBlock[] {
    const attachments = this.#json<ContentBlock[]>("SELECT attachments AS json FROM acp_runs WHERE id = ?", id);
    return text ? [{ type: "text", text }, ...attachments] : attachments;
  }

  setAttachments(runId: string, attachments: ContentBlock[]): void {
    this.db.run("UPDATE acp_runs SET attachments = ? WHERE id = ?", JSON.stringify(attachments), runId);
  }

  questionOf(runId: string): StoredRequest | undefined {
    const sql = "SELECT question FROM acp_runs WHERE id = ? AND state = 'running' AND question NOT NULL";
    const row = this.db.get<{ question: string }>(sql, runId);
    return row && JSON.parse(row.question);
  }

  setQuestion(runId: string, question: StoredRequest | undefined): void {
    const json = question ? maskedJson(question, this.mask) : null;
    this.atomically(() => this.db.run("UPDATE acp_runs SET question = ? WHERE id = ?", json, runId), {
      durable: false,
    });
  }

  moveRun(id: string, to: RunState, error: string | null = null): void {
    this.#move("acp_runs", id, sourcesOf(RUN_TRANSITIONS, to), to, error);
    // Only the agent may get a secret in a task, and whoever runs the task has read it by now.
    this.db.run("UPDATE acp_runs SET prompt = ? WHERE id = ?", this.mask(this.run(id)!.prompt), id);
  }

  bindings(): Binding[] {
    return this.db.all(BINDINGS);
  }

  bindingAt(conversation: string): Binding | undefined {
    return this.db.get(`${BINDINGS} WHERE conversation = ?`, conversation);
  }

  bindingOf(sessionId: string): Binding | undefined {
    return this.db.get(`${BINDINGS} WHERE session_id = ?`, sessionId);
  }

  addBinding(sessionId: string, { conversation, kind }: NewBinding): void {
    this.db.run(
      "INSERT INTO acp_bindings VALUES (?, ?, ?, ?, ?)",
      conversation,
      sessionId,
      kind,
      this.now(),
      this.now(),
    );
  }

  removeBinding({ conversation, sessionId }: Binding, reason: string): void {
    this.db.run("DELETE FROM acp_bindings WHERE conversation = ?", conversation);
    this.append({ sessionId, conversation }, { type: "unbound", reason });
  }

  /** Gives the event's `seq`. */
  append({ sessionId = null, runId = null, conversation = null }: EventScope, event: PlaneEvent): number {
    const json = maskedJson(event, this.mask);
    const insert = "INSERT INTO acp_events (session_id, run_id, conversation, at, json) VALUES (?, ?, ?, ?, ?)";
    return this.atomically(() => {
      this.db.run(insert, sessionId, runId, conversation, this.now(), json);
      return this.db.get<{ seq: number }>("SELECT last_insert_rowid() AS seq")!.seq;
    }, { durable: false });
  }

  /** Read a page at a time, since an agent may have sent any number. */
  *eventsOfRun(runId: string, afterSeq = 0): Generator<StoredEvent> {
    while (true) {
      const page = this.#events("run_id = ? AND seq > ? ORDER BY seq LIMIT ?", runId, afterSeq, PAGE_EVENTS);
      yield* page;
      if (page.length < PAGE_EVENTS) return;
      afterSeq = page.at(-1)!.seq;
    }
  }

  eventsFor(conversation: string, afterSeq: number): StoredEvent[] {
    return this.#events("conversation = ? AND seq > ? ORDER BY seq", conversation, afterSeq);
  }

  /** If it throws, it is undone even where the caller goes on with the transaction. */
  #part<Result>(work: () => Result): Result {
    this.db.exec("SAVEPOINT part");
    try {
      return work();
    } catch (error) {
      this.db.exec("ROLLBACK TO part");
      throw error;
    } finally {
      this.db.exec("RELEASE part");
    }
  }

  #sessions(condition: string, ...values: string[]): AgentSession[] {
    type Row = Omit<AgentSession, "worktree"> & { worktree: string | null };
    return this.db.all<Row>(`${SESSIONS} WHERE ${condition}`, ...values)
      .map((row) => ({ ...row, worktree: JSON.parse(row.worktree ?? "null") }));
  }

  #json<Value>(query: string, id: string): Value {
    return JSON.parse(this.db.get<{ json: string }>(query, id)!.json);
  }

  #events(condition: string, ...values: (string | number)[]): StoredEvent[] {
    return this.db.all<Omit<StoredEvent, "event"> & { json: string }>(`${EVENTS} WHERE ${condition}`, ...values)
      .map(({ json, ...stored }) => ({ ...stored, event: JSON.parse(json) }));
  }

  #move(table: string, id: string, from: string[], to: string, error: string | null): void {
    const changed = this.db.run(
      `UPDATE ${table} SET state = ?, error = ? WHERE id = ? AND state IN (SELECT value FROM json_each(?))`,
      ...[to, error && this.mask(error), id, JSON.stringify(from)],
    );
    if (changed !== 1) throw new Error(`${id} in ${table} cannot become ${to}`);
  }
}
