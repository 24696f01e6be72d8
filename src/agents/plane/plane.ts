/**
 * The control plane's commands. Each is one transaction, and acts once for its `key` however often it is retried.
 * They return at once: each session's actor does the work. Who may give a command is the caller's to decide.
 * @module
 */
import type { ContentBlock } from "../../client/attachments.ts";
import { Failure } from "../../common/errors.ts";
import { inlineCode } from "../../turn/markdown.ts";
import { latestChanges } from "../changes/latest_diff.ts";
import { type Undone, undoneText } from "../changes/undo.ts";
import { originOf, startingFolder } from "../policy/allowlist.ts";
import { caveatOf } from "../policy/permission_mode.ts";
import type { SettingKind, Settings, Steering } from "../runtime/runtime.ts";
import { Actor, recover } from "./actor.ts";
import type { PlaneContext } from "./context.ts";
import type { OpenQuestion, Reply } from "./pending_permissions.ts";
import type { AgentSession, NewBinding } from "./records.ts";
import { reportOf, type SessionReport } from "./report.ts";
import { type Resumable, type ResumableQuery, resumableSessions } from "./resumable.ts";
import { cancelQueued, record } from "./runs.ts";
import type { Store } from "./store.ts";
import {
  offeredSettings,
  type SessionPlan,
  sessionsInTheWay,
  type SpawnRequest,
  validateChoice,
  validatePrompt,
  validateSpawn,
} from "./validation.ts";
import { closingWords, displayName } from "./wording.ts";

/** As `--json` gives it: fields may be added, and none may change. */
export interface Spawned {
  sessionId: string;
  runId: string | null;
  /** The permissionMode may not hold. The session's conversation and first run are told too. */
  warning?: string;
  /** That of its worktree. */
  branch?: string;
  /** The ids of the idle sessions that were closed to make room. */
  closed?: string[];
}

const STOPPING = "The coding agents' server is stopping. This session goes on when it is back.";

export class Plane {
  readonly store: Store;
  readonly #actors = new Map<string, Actor>();
  readonly #stopping = new AbortController();

  constructor(private readonly context: PlaneContext) {
    this.store = context.store;
    recover(context);
    this.#wakeAll();
  }

  /** Throws as `spawn` would, and changes nothing. For a caller who must first do what cannot be undone. */
  validate(request: SpawnRequest): SessionPlan {
    return validateSpawn(this.context, request, this.#lookUp(request.resumeSessionId));
  }

  spawn(key: string, request: SpawnRequest): Spawned {
    return this.#command(key, () => {
      const earlier = this.#lookUp(request.resumeSessionId);
      const settings = earlier ? this.store.settingsOf(earlier.id) : {};
      const plan = this.validate(request);
      const { id, agentId, worktree } = plan;
      const closed = sessionsInTheWay(this.context).map((session) => this.#makeRoom(session));
      this.store.addSession(plan);
      this.store.setSettings(id, settings);
      if (request.binding) this.#bind(id, request.binding);
      const runId = request.task === undefined ? null : this.#enqueue(id, request.task, request.replyTo);
      const warning = caveatOf(this.context.config, agentId, originOf(plan));
      const conversation = request.binding?.conversation ?? request.replyTo;
      if (warning) this.store.append({ sessionId: id, runId, conversation }, { type: "note", text: warning });
      return {
        sessionId: id,
        runId,
        ...warning && { warning },
        ...worktree && { branch: worktree.branch },
        ...closed.length > 0 && { closed },
      };
    });
  }

  /** `session` is an id, a label or the agent's own id, here and below. */
  prompt(
    key: string,
    session: string,
    text: string,
    replyTo?: string,
    attachments: ContentBlock[] = [],
  ): { sessionId: string; runId: string } {
    return this.#command(key, () => {
      const { id, mode } = this.#usable(session);
      if (mode === "run") {
        throw new Failure("invalid", `Session ${id} does one task only.`, 'Spawn one with mode "persistent".');
      }
      return { sessionId: id, runId: this.#enqueue(id, text, replyTo, attachments) };
    });
  }

  /** Redirects the running run. Where the agent is not at work, `text` is queued as a task. */
  steer(
    key: string,
    session: string,
    text: string,
    replyTo?: string,
  ): { sessionId: string; runId: string; steering: Steering | "queued" } {
    return this.#command(key, () => {
      const { id } = this.#usable(session);
      validatePrompt(text, 0);
      const [run] = this.store.runs(id, "running");
      const steering = run && this.context.runtime.steer(id, text);
      if (!run || !steering) return { ...this.prompt(`${key} queued`, id, text, replyTo), steering: "queued" };
      record(this.store, run, { type: "prompt_added", id: crypto.randomUUID(), prompt: [{ type: "text", text }] });
      return { sessionId: id, runId: run.id, steering };
    });
  }

  /** With their choices. Throws until the agent has first started. */
  settings(session: string): Settings {
    return offeredSettings(this.context, this.find(session));
  }

  /** Sets the model or the agent's mode, from the next run on. A `warning` is for whoever chose it. */
  choose(
    key: string,
    session: string,
    kind: SettingKind,
    wanted: string,
  ): { sessionId: string; value: string; warning?: string } {
    return this.#command(key, () => {
      const found = this.#usable(session);
      const value = validateChoice(this.context, found, kind, wanted);
      this.store.setSettings(found.id, { [kind]: { ...this.settings(found.id)[kind], current: value } });
      const warning = kind === "mode" ? caveatOf(this.context.config, found.agentId) : undefined;
      return { sessionId: found.id, value, ...warning && { warning } };
    });
  }

  /** Cancels the running and the queued runs, and gives how many there were. */
  cancel(key: string, session: string): { sessionId: string; cancelled: number } {
    return this.#command(key, () => {
      const found = this.find(session);
      return { sessionId: found.id, cancelled: this.#cancel(found) };
    });
  }

  close(key: string, session: string): { sessionId: string; agentSessionId: string | null } {
    return this.#command(key, () => {
      const found = this.find(session);
      return { ...this.#close(found), agentSessionId: found.agentSessionId };
    });
  }

  /** Takes back the changes of the last run that made any. A bound conversation is told, unless it is `replyTo`. */
  async undo(key: string, session: string, replyTo?: string): Promise<Undone> {
    const { store, tracker, config } = this.context;
    const earlier = store.earlier<Undone>(key);
    if (earlier) return earlier.result;
    const { id: sessionId, cwd, worktree } = this.find(session);
    if (store.unfinishedRuns(sessionId) > 0) {
      throw new Failure("failed", "Nothing was undone: a run is under way.", "Wait, or cancel it.");
    }
    const { runId, changes } = latestChanges(store, sessionId) ?? {};
    if (!runId || !changes || !tracker) throw new Failure("not_found", "No run has changed a file.");
    if ("unknown" in changes) throw new Failure("not_found", `There is nothing to undo: ${changes.unknown}`);
    if (changes.shared) {
      const reason =
        "Nothing was undone: another session ran in that folder meanwhile, and some of this may be its work.";
      throw new Failure("failed", reason, "Look at the diff, and give such sessions --worktree.");
    }
    if (worktree?.keptFor === null) {
      throw new Failure("not_found", `Its worktree is removed, and its work is on the branch ${worktree.branch}.`);
    }
    const takenBack = await tracker.undo(startingFolder(config, cwd, worktree), { sessionId, id: runId });
    return store.once(key, () => {
      const undone = { sessionId, runId, ...takenBack };
      store.append({ sessionId }, { type: "undone", paths: undone.files.map(({ path }) => path) });
      const conversation = store.bindingOf(sessionId)?.conversation;
      const text = undoneText(undone, inlineCode);
      if (conversation && conversation !== replyTo) store.append({ sessionId, conversation }, { type: "note", text });
      return undone;
    });
  }

  resumable(query: ResumableQuery): Promise<Resumable> {
    return resumableSessions(this.context, query, this.#stopping.signal);
  }

  bind(key: string, session: string, binding: NewBinding): { sessionId: string } {
    return this.#command(key, () => this.#bind(this.#usable(session).id, binding));
  }

  unbind(key: string, conversation: string): { sessionId: string } {
    return this.#command(key, () => {
      const binding = this.store.bindingAt(conversation);
      if (!binding) throw new Failure("not_found", `${conversation} is not bound.`, "See the sessions' status.");
      this.store.removeBinding(binding, "This conversation is no longer bound.");
      this.#actors.get(binding.sessionId)?.permissions.loseConversation();
      return { sessionId: binding.sessionId };
    });
  }

  /**
   * Answers a request that was put to `conversation`: the one with that `number`, or else the open one. Gives its
   * title, or null if it is not open. A denial's `reason` is passed on to the agent.
   */
  answerFromChat(
    key: string,
    conversation: string,
    reply: Reply,
    { number, reason }: { number?: number; reason?: string } = {},
  ): string | null {
    return this.#command(key, () => {
      const [asking, another] = this.#actors.entries().flatMap(([id, { permissions, permissions: { open } }]) =>
        open?.conversation === conversation && (number ?? open.number) === open.number
          ? [{ id, permissions, open }]
          : []
      );
      if (!asking) return null;
      if (another && (reply !== "deny" || reason)) {
        throw new Failure("invalid", "Several agents are asking here at once.", "Give the request's number.");
      }
      asking.permissions.answer(reply);
      if (reply === "deny" && reason?.trim()) this.#explainDenial(asking.id, asking.open, reason);
      return asking.open.title;
    });
  }

  /** Answers one request of a session, wherever it was put. Gives it, or null if it is no longer open. */
  answerFromEditor(key: string, session: string, questionId: string, reply: Reply): OpenQuestion | null {
    return this.#command(key, () => {
      const permissions = this.#actors.get(this.find(session).id)?.permissions;
      if (permissions?.openId !== questionId) return null;
      const { open = null } = permissions;
      permissions.answer(reply);
      return open;
    });
  }

  find(session: string): AgentSession {
    const found = this.#lookUp(session);
    if (found) return found;
    throw new Failure("not_found", `There is no session "${session}".`, 'List them with "sessions".');
  }

  /** Of one session, or of all that are open. */
  status(session?: string): SessionReport[] {
    const sessions = session ? [this.find(session)] : this.store.openSessions();
    return sessions.map((each) => reportOf(this.context, each, this.#actors.get(each.id)?.permissions.open));
  }

  closed(): SessionReport[] {
    return this.store.closedSessions().map((each) => reportOf(this.context, each, undefined));
  }

  /** Lets time have its effects: temporary bindings expire, and idle agents stop. Call it now and then. */
  sweep(): void {
    const { threadIdleMs, threadMaxAgeMs } = this.context.config;
    const now = this.store.now();
    for (const binding of this.store.bindings().filter(({ kind }) => kind === "temporary")) {
      const session = this.find(binding.sessionId);
      const idle = session.state !== "running" && now - binding.activeAt >= threadIdleMs;
      if (!idle && now - binding.createdAt < threadMaxAgeMs) continue;
      this.store.atomically(() => {
        this.#close(session);
        this.store.removeBinding(
          binding,
          `This thread's session is closed: it was ${idle ? "idle too long" : "too old"}.`,
        );
      });
    }
    this.#wakeAll();
  }

  /** Tells the bound chats, and ends every agent. Runs under way fail, and queued ones wait for the next start. */
  async stop(): Promise<void> {
    if (this.#stopping.signal.aborted) return;
    this.#stopping.abort();
    try {
      for (const binding of this.store.bindings()) this.store.append(binding, { type: "note", text: STOPPING });
    } finally {
      await Promise.all(this.#actors.values().map((actor) => actor.stop()));
    }
    recover(this.context);
  }

  #command<Result>(key: string, work: () => Result): Result {
    const result = this.store.once(key, work);
    // The caller's own transaction may still be open.
    queueMicrotask(() => this.#wakeAll());
    return result;
  }

  #wakeAll(): void {
    if (this.#stopping.signal.aborted) return;
    const open = new Set(this.store.openSessions().map(({ id }) => id));
    for (const id of this.#actors.keys()) if (!open.has(id)) this.#actors.delete(id);
    for (const id of open) {
      const actor = this.#actors.get(id) ?? new Actor(this.context, id);
      this.#actors.set(id, actor);
      actor.wake();
    }
  }

  #lookUp(name: string | undefined): AgentSession | undefined {
    if (!name) return undefined;
    return this.store.session(name) ?? this.store.sessionLabelled(name) ?? this.store.sessionKnownAs(name);
  }

  #usable(session: string): AgentSession {
    const found = this.find(session);
    if (!found.closing) return found;
    throw new Failure("invalid", `Session ${found.id} is closed.`, "Spawn one that resumes it.");
  }

  #enqueue(sessionId: string, prompt: string, replyTo: string | undefined, attachments: ContentBlock[] = []): string {
    validatePrompt(prompt, this.store.runs(sessionId, "queued").length, attachments.length > 0);
    const id = crypto.randomUUID();
    this.store.addRun({ id, sessionId, prompt, replyTo: replyTo ?? null });
    if (attachments.length > 0) this.store.setAttachments(id, attachments);
    return id;
  }

  /**
   * ACP has no place for a denial's reason, and an agent may end its turn at a denial and drop what it was steered
   * with. So its turn is interrupted, and goes on with the reason.
   */
  #explainDenial(sessionId: string, { title }: OpenQuestion, reason: string): void {
    const text = `I denied your request (${title}): ${reason}`;
    const [run] = this.store.runs(sessionId, "running");
    if (!run || !this.context.runtime.steer(sessionId, text, { interrupts: true })) return;
    record(this.store, run, { type: "prompt_added", id: crypto.randomUUID(), prompt: [{ type: "text", text }] });
  }

  #bind(sessionId: string, binding: NewBinding): { sessionId: string } {
    const taken = this.store.bindingAt(binding.conversation) ?? this.store.bindingOf(sessionId);
    if (taken) {
      throw new Failure("invalid", `${taken.conversation} is bound to session ${taken.sessionId}.`, "Unbind it first.");
    }
    this.store.addBinding(sessionId, binding);
    return { sessionId };
  }

  #cancel({ id, state }: AgentSession): number {
    if (state === "running") this.store.moveSession(id, "cancelling");
    const conversation = this.store.bindingOf(id)?.conversation;
    if (conversation) this.store.append({ sessionId: id, conversation }, { type: "stop_requested" });
    return cancelQueued(this.store, id) + Number(state === "running");
  }

  #makeRoom(session: AgentSession): string {
    const { id } = session;
    const name = inlineCode(displayName(session));
    const text = `${name} was idle the longest, and has made room for a new session. ${closingWords(session)}`;
    const binding = this.store.bindingOf(id);
    if (binding) this.store.removeBinding(binding, text);
    else this.store.append({ sessionId: id, conversation: this.store.lastConversationOf(id) }, { type: "note", text });
    this.store.markClosing(id);
    return id;
  }

  #close(session: AgentSession): { sessionId: string } {
    this.#cancel(session);
    this.store.markClosing(session.id);
    return { sessionId: session.id };
  }
}
