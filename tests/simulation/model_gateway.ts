/** A gateway with one conversation and its subagents. It answers calls, runs scripts, drains and restarts. */
import type { Dice } from "../../harness/dice.ts";
import { HostedPlugin } from "../../harness/hosted_plugin.ts";
import { LATER_VERSION } from "../../harness/later_wire.ts";
import { ALL_SCOPES } from "../../src/gateway/target.ts";
import { allowsLongCalls } from "../../src/plugin/long_calls.ts";
import { argumentsOf, type Line, ModelRun, type RunHost, Work } from "./model_run.ts";
import { type Client, Network } from "./network.ts";
import { type Script, textOf, type Tool } from "./script.ts";
import { failSoon } from "./virtual_time.ts";

// The plugin looks for a module as it loads, which takes real time.
await allowsLongCalls();

/** The plugin stores nothing for a thread whose key says that its project is local. */
const STATE_FOLDER = "/state";

interface Subagent {
  status: "running" | "done" | "killed" | "interrupted";
  spawnedAt: number;
  endedAt?: number;
  /** Its parent is still to answer its outcome. No call tells this. */
  isReportDue: boolean;
  tool: Tool;
  line: Line;
  parent: Work;
  child: ModelRun;
}

export interface Observer {
  /** An event was sent, or a call has come or been answered: a moment for a fault. */
  onMoment?(): void;
  /** `isFirstSign`: the gateway names a waiting steer in place of this run, and no event has shown it at work yet. */
  onProgress?(work: Work, runBeganAt: number, isFirstSign: boolean): void;
  onStopped?(work: Work): void;
  onApproval?(id: string, work: Work, sender: Client | undefined): void;
  onCall?(method: string, params: object): void;
  onExpired?(id: string, work: Work): void;
  trace(...what: unknown[]): void;
}

export const FOLDER = "/project";

/** Longer than any drain. */
const APPROVAL_MS = 400_000;
const TICK_MS = 30_000;
const DRAINING = { code: "UNAVAILABLE", message: "gateway restarting", retryable: true, retryAfterMs: 1000 };
const CLOSING = { code: "UNAVAILABLE", message: "Error: Gateway request entry is closed" };
const OVERLOADED = { code: "UNAVAILABLE", message: "WorkerTaskError: worker task capacity reached: code=overloaded" };

export class ModelGateway implements RunHost {
  readonly isNew: boolean;
  readonly network: Network;
  /** By the id of the prompt. */
  readonly works = new Map<string, Work>();
  readonly rows = new Map<string, object[]>();
  /** The thread's turns, in the order of their first rows. */
  readonly turns: Work[] = [];
  isDraining = false;
  /** As a later release does when it is busy, it tells only that there are new rows. */
  collapsesRows = false;
  slowsSubagents = false;
  #plugin = new HostedPlugin(STATE_FOLDER);
  #isDown = false;
  #startedAt = Date.now() - 60_000;
  #endedAt = 1;
  #restingStatus: "done" | "failed" = "done";
  #session: object | null = null;
  #rewinds = 0;
  #active: ModelRun | undefined;
  /** A run that a restart cut off, and that will be resumed. */
  #interrupted: { work: Work; script: Script } | undefined;
  #resumption: ReturnType<typeof setTimeout> | undefined;
  /** One that is handed over gets an empty ending at once, and later runs under another id. */
  #queue: { work: Work; sender?: Client; steers: boolean; isHandedOver: boolean }[] = [];
  /** Stored, but not yet told apart from a prompt that begins a turn. */
  readonly #unmarkedSteers = new Set<string>();
  readonly #subagents: Subagent[] = [];
  readonly #approvals = new Map<string, { run: ModelRun; payload: object }>();
  readonly #senders = new Map<ModelRun, Client>();
  readonly #idempotencyKeys = new Set<string>();
  #lastId = 0;

  constructor(readonly version: string, public key: string, readonly dice: Dice, readonly observer: Observer) {
    this.isNew = version !== "2026.6.11";
    this.network = new Network(
      dice,
      (client, request) => this.#receive(client, request),
      observer.trace,
      version === LATER_VERSION,
    );
    setInterval(() => this.network.clients.forEach((client) => client.send({ type: "event", event: "tick" })), TICK_MS);
  }

  get isIdle(): boolean {
    const owesReport = this.#subagents.some(({ isReportDue }) => isReportDue);
    return !this.#active && !this.#interrupted && !owesReport && this.#queue.length === 0 && this.isUp;
  }

  get isUp(): boolean {
    return !this.#isDown && !this.isDraining;
  }

  get hasSession(): boolean {
    return this.#session !== null;
  }

  /** Takes a prompt of `works`. Without a sender, it comes from elsewhere. */
  send(id: string, { sender, steers = false }: { sender?: Client; steers?: boolean } = {}): void {
    const work = this.works.get(id);
    const active = this.#active;
    work.isAccepted = true;
    this.#idempotencyKeys.add(id);
    this.#session ??= { key: this.key, createdAt: Date.now() };
    if (work.source === "post") return this.#post(work);
    if (!active && !this.#interrupted && this.#queue.length === 0) {
      return this.#begin(work, work.source === "client" ? id : `run-${++this.#lastId}`, sender);
    }
    steers &&= this.isNew && active?.hasStarted && active.work.source !== "heartbeat";
    const isHandedOver = this.isNew && !steers && work.script.finish !== "command";
    this.#queue.push({ work, sender, steers, isHandedOver });
    if (isHandedOver) setTimeout(() => this.#broadcast("chat", this.#address(id, { state: "final" })));
  }

  /** Takes this turn and the later ones out of the thread. */
  rewind(work: Work): void {
    const rows = this.rows.get(this.key);
    this.rows.set(this.key, rows.slice(0, rows.findIndex((row) => row.idempotencyKey === `${work.id}:user`)));
    for (const each of this.turns.splice(this.turns.indexOf(work))) each.isRewound = true;
    this.#rewinds++;
    for (const each of this.works.values()) each.isRewound ||= each.joined?.isRewound;
    const payload = { sessionKey: this.key, reason: "rewind" };
    this.#sendTo(({ isSubscribed }) => isSubscribed, "sessions.changed", payload);
  }

  /** A `/stop` or `/new` from elsewhere does this to the prompts that have had their empty ending, and tells no one. */
  dropQueued(): void {
    this.#queue = this.#queue.filter(({ isHandedOver }) => !isHandedOver);
  }

  /** Gateway 2026.9.6 does this as it comes to a steer whose connection has closed. */
  failAtSteers(): void {
    const waiting = this.#queue.splice(0);
    this.#active.fail("Gateway requester authority changed");
    for (const { work } of waiting) this.#broadcast("chat", this.#address(work.id, { state: "final" }));
  }

  /** Refuses calls until its run has ended or `longestMs` has passed, and then restarts. */
  drain(longestMs: number, downMs: number): void {
    if (!this.isUp) return;
    if (!this.isNew) return this.restart(downMs);
    this.isDraining = true;
    this.network.outages++;
    const run = this.#active;
    if (run?.runId === run?.work.id && run?.hasStarted === false) run.refuse();
    const deadline = Date.now() + longestMs;
    const timer = setInterval(() => {
      if (this.#active && Date.now() < deadline) return;
      clearInterval(timer);
      this.isDraining = false;
      this.network.outages--;
      this.restart(downMs);
    }, 500);
  }

  restart(downMs: number): void {
    if (!this.isUp) return;
    this.observer.trace("restart");
    this.#isDown = true;
    this.network.outages++;
    this.network.cut();
    clearTimeout(this.#resumption);
    if (this.#active) this.#interrupt(this.#active);
    for (const subagent of this.#subagents) this.#dropSubagent(subagent, "interrupted");
    this.#queue = [];
    this.#approvals.clear();
    this.#idempotencyKeys.clear();
    this.#plugin = new HostedPlugin(STATE_FOLDER);
    setTimeout(() => {
      this.#isDown = false;
      this.network.outages--;
      this.#startedAt = Date.now();
      if (this.#interrupted) this.#resumption = setTimeout(() => this.#resume(), this.dice.between(0, 8_000));
    }, downMs);
  }

  emit(run: ModelRun, event: string, payload): void {
    const addressed = this.#address(run.runId, payload, run.sessionKey);
    if (run.work.source === "client") this.#broadcast(event, addressed, this.#senders.get(run));
    else this.#sendTo(({ followed }) => followed.has(this.key), event, addressed);
    const subagent = this.#subagents.find(({ child }) => child === run);
    if (run === this.#active || subagent?.status === "running") {
      const hadSteer = run.hasJustTakenSteer || this.#queue.some(({ steers }) => steers);
      const isHidden = !subagent && run.runId !== run.work.id && hadSteer;
      run.hasJustTakenSteer = false;
      const [client] = this.network.clients;
      this.observer.onProgress?.(subagent?.parent ?? run.work, run.beganAt, isHidden && run.knownTo !== client);
      if (payload.stream !== "lifecycle") run.knownTo = client;
    }
  }

  store(
    { sessionKey, runId, work }: { sessionKey: string; runId?: string; work: Work },
    row,
    announce = (send) => send(),
  ): void {
    const rows = this.rows.get(sessionKey) ?? [];
    const notes = { id: `row-${++this.#lastId}`, seq: rows.length + 1, ...row.__openclaw };
    if (this.isNew && row.role !== "user") notes.runId = runId;
    if (this.isNew) notes.recordTimestampMs = Date.now();
    const message = { timestamp: Date.now(), ...row, __openclaw: notes };
    this.rows.set(sessionKey, [...rows, message]);
    if (sessionKey !== this.key || row.role === "toolResult") return;
    if (!this.turns.includes(work)) this.turns.push(work);
    if (work.source === "heartbeat" && row.provenance) return;
    if (row.role === "custom" || row.content[0]?.text === "HEARTBEAT_OK") return;
    // A steer is sent first as an ordinary prompt.
    for (const each of notes.steerTargetRunId ? [withoutSteerMark(message), message] : [message]) {
      const [event, payload] = this.collapsesRows
        ? ["sessions.changed", { sessionKey, phase: "message" }]
        : ["session.message", { sessionKey, message: each, messageId: notes.id, messageSeq: notes.seq }];
      const send = () =>
        this.#sendTo((client) => client.followed.has(sessionKey) || client.isSubscribed, event, payload);
      if (each !== message && this.dice.chance(0.5)) send();
      else announce(send);
    }
  }

  takeSteers(run: ModelRun): Work[] {
    const steers = run === this.#active ? this.#queue.filter(({ steers }) => steers) : [];
    this.#queue = this.#queue.filter((each) => !steers.includes(each));
    run.hasJustTakenSteer = steers.length > 0;
    // A busy gateway marks a steer, and tells of it, only after its answer has begun.
    const isLate = steers.at(-1)?.work.script.messages[0].text && run.work.source === "client" &&
      run.work.said.at(-1)?.text && this.dice.chance(0.3);
    const announce = (send) => isLate ? run.postpone(send) : send();
    return steers.map(({ work }) => {
      work.starts++;
      work.joined = run.work;
      this.#unmarkedSteers.add(work.id);
      announce(() => this.#unmarkedSteers.delete(work.id));
      this.store(run, { ...promptRowOf(work), __openclaw: { steerTargetRunId: run.runId } }, announce);
      const end = () => this.#broadcast("chat", this.#address(work.id, { state: "final" }));
      // Its empty ending may be late by itself.
      if (isLate || this.dice.chance(0.3)) run.postpone(end);
      else end();
      return work;
    });
  }

  requestApproval(run: ModelRun, tool: Tool): void {
    const id = `approval-${tool.id}`;
    const names = this.isNew && { runId: run.runId, toolCallId: tool.id };
    const request = { ...argumentsOf(tool), sessionKey: this.key, allowedDecisions: ["allow-once", "deny"], ...names };
    const payload = { id, request, createdAtMs: Date.now(), expiresAtMs: Date.now() + APPROVAL_MS };
    setTimeout(() => {
      if (this.#approvals.has(id)) this.observer.onExpired?.(id, run.work);
      this.#resolve(id, "deny");
    }, APPROVAL_MS);
    this.#approvals.set(id, { run, payload });
    this.#broadcast("exec.approval.requested", payload);
    this.observer.onApproval?.(id, run.work, this.#senders.get(run));
  }

  callProject(run: ModelRun, tool: Tool): void {
    const { sessionKey, runId, halted } = run;
    const call = { name: tool.name, args: argumentsOf(tool) };
    this.#plugin.call({ sessionKey, runId, toolCallId: tool.id }, call, halted).then((answer) => {
      this.observer.trace("lent", tool.id, answer);
      run.wake(answer);
    }).catch(failSoon);
    this.observer.onMoment?.();
  }

  spawn({ work: parent }: ModelRun, tool: Tool, line: Line) {
    // As with the gateway's UUIDs, no id is the start of another.
    const [childSessionKey, runId] = [`agent:main:subagent:${tool.id}`, `run-${tool.id}-child`];
    const script: Script = { messages: [{ text: textOf("Found", tool.output) }], finish: "stop" };
    const work = Object.assign(new Work(runId, script), { isSlow: this.slowsSubagents });
    const child = new ModelRun(this, childSessionKey, runId, work, script);
    this.#subagents.push({ status: "running", spawnedAt: Date.now(), isReportDue: true, tool, line, parent, child });
    return { childSessionKey, runId };
  }

  ended(run: ModelRun): void {
    for (const subagent of this.#subagents) {
      if (run.runId === reportRunId(subagent)) subagent.isReportDue = false;
      if (run !== subagent.child || subagent.status !== "running") continue;
      Object.assign(subagent, { status: "done", endedAt: Date.now() });
      subagent.line.outcome = { ok: true, output: subagent.tool.output };
      if (this.#hasAcpKey) subagent.isReportDue = false;
    }
    if (run === this.#active) {
      this.#active = undefined;
      this.#endedAt = Date.now();
      this.#restingStatus = "done";
      for (const waiting of this.#queue) waiting.steers = false;
    }
    setTimeout(() => this.#next(), this.#queue.length > 0 ? 0 : this.dice.between(0, 500));
  }

  get #hasAcpKey(): boolean {
    return this.key.includes(":acp:");
  }

  #next(): void {
    if (this.#active || this.#interrupted || !this.isUp) return;
    const subagent = this.#subagents.find(({ status, isReportDue }) => status !== "running" && isReportDue);
    if (subagent) {
      const script: Script = { messages: [{ text: subagent.tool.report }], finish: "stop" };
      this.#active = new ModelRun(this, this.key, reportRunId(subagent), this.#workOfReport(subagent, script), script);
    } else if (this.#queue.length > 0) {
      const { work, sender, isHandedOver } = this.#queue.shift();
      if (isHandedOver) this.#begin(work, `followup-${++this.#lastId}`);
      else this.#begin(work, work.id, sender);
    }
  }

  /** A report that comes after a later prompt is a turn of its own. */
  #workOfReport(subagent: Subagent, script: Script): Work {
    const { parent, tool: { report } } = subagent;
    const isAlike = ({ text }: Line) => text && (text.startsWith(report.shown) || report.shown.startsWith(text));
    parent.hasAlikeReports ||= !this.isNew && parent.said.some(isAlike);
    if (this.turns.findLast(({ source }) => source !== "post") === parent) return parent;
    const work = Object.assign(new Work(reportRunId(subagent), script), { starts: 1, reportsFor: subagent.parent });
    this.works.set(work.id, work);
    return work;
  }

  #begin(work: Work, runId: string, sender?: Client): void {
    work.starts++;
    work.ending = undefined;
    const run = this.#active = new ModelRun(this, this.key, runId, work, work.script);
    this.#senders.set(run, sender);
    const prompt = promptRowOf(work);
    const startsFirst = this.isNew ? runId.startsWith("followup-") : work.script.finish !== "command";
    if (startsFirst) run.storeLate(prompt, "after start");
    else if (this.isNew && !sender && runId === work.id && this.dice.chance(0.5)) run.storeLate(prompt, "before start");
    else this.store(run, prompt);
  }

  #post(work: Work): void {
    const text = work.script.messages[0].text.stored;
    Object.assign(work, { starts: 1, ending: "end_turn" }).said.push({ text, isStored: true });
    this.store({ sessionKey: this.key, work }, {
      role: "assistant",
      content: [{ type: "text", text }],
      model: "automation-result",
      stopReason: "stop",
      openclawAutomation: { kind: "cron" },
      __openclaw: { id: work.id },
    });
  }

  #interrupt(run: ModelRun): void {
    const { work, remaining, script: { finish } } = run;
    run.halt();
    this.#active = undefined;
    if (remaining.length === 0 || run.runId.startsWith("announce:")) return;
    work.ending = "cut_short";
    if (!this.isNew) this.#restingStatus = "failed";
    // Gateway 2026.6.11 writes nothing of a new session before the model's first message, so the run leaves no trace.
    if (!this.isNew && this.rows.get(this.key).length === 1) {
      this.rows.delete(this.key);
      this.turns.pop().starts--;
    }
    if (!this.isNew || this.#hasAcpKey || finish === "command" || work.source === "heartbeat") return;
    const tag = ++this.#lastId;
    const [first, ...rest] = remaining;
    // The model is asked anew, so it says something else.
    const anew = { ...first, thought: undefined, text: first.text && textOf(`${tag}: Going`, `${tag}: Going on.`) };
    this.#interrupted = { work, script: { messages: [anew, ...rest], finish } };
  }

  #resume(): void {
    if (!this.isUp) return;
    const { work, script } = this.#interrupted;
    this.#interrupted = undefined;
    this.#active = new ModelRun(this, this.key, `resumed-${++this.#lastId}`, work, script);
    const provenance = { kind: "internal_system", sourceTool: "main_session_restart_recovery" };
    this.store(this.#active, { role: "user", content: "[System] Your previous turn was interrupted.", provenance });
  }

  #dropSubagent(subagent: Subagent, status: "killed" | "interrupted"): void {
    subagent.isReportDue = false;
    if (subagent.status !== "running") return;
    Object.assign(subagent, { status, endedAt: status === "killed" ? Date.now() : undefined });
    subagent.child.halt();
  }

  #subagentOf(key: string): Subagent | undefined {
    return this.#subagents.find(({ child }) => child.sessionKey === key);
  }

  #abort(runId: string): boolean {
    const run = this.#active?.runId === runId ? this.#active : undefined;
    const work = run?.work ?? this.#queue.find(({ work }) => work.id === runId)?.work;
    if (!work) return false;
    this.observer.onStopped?.(work);
    this.#queue = this.#queue.filter((each) => each.work !== work);
    if (run) run.abort();
    else this.#broadcast("chat", this.#address(runId, { state: "aborted", stopReason: "rpc" }));
    // Gateway 2026.6.11 leaves them pending.
    for (const [id, each] of this.#approvals) if (each.run === run && this.isNew) this.#resolve(id, "deny");
    return true;
  }

  #resolve(id: string, decision: string): object {
    const approval = this.#approvals.get(id);
    if (!approval) return { ok: true };
    this.#approvals.delete(id);
    this.#broadcast("exec.approval.resolved", { ...approval.payload, decision });
    approval.run.wake(decision);
    return { ok: true };
  }

  #address(runId: string, payload: object, sessionKey = this.key): object {
    return { runId, sessionKey, ...payload };
  }

  #broadcast(event: string, payload, sender?: Client): void {
    for (const client of this.network.clients) {
      const isOthersTool = payload.stream === "tool" && client !== sender;
      if (isOthersTool && !client.isSubscribed) continue;
      // The bridge asks for the runs of those sessions alone that it follows.
      if (this.isNew && /^(chat|agent)$/.test(event) && !client.followed.has(payload.sessionKey)) continue;
      client.send({ type: "event", event: isOthersTool ? "session.tool" : event, payload });
    }
    this.observer.onMoment?.();
  }

  #sendTo(isMeant: (client: Client) => boolean, event: string, payload: object): void {
    for (const client of this.network.clients) if (isMeant(client)) client.send({ type: "event", event, payload });
    this.observer.onMoment?.();
  }

  #receive(client: Client, { id, method, params }): void {
    this.observer.onCall?.(method, params);
    this.observer.onMoment?.();
    if (!this.network.clients.has(client)) return;
    const isRefused = this.isDraining && method !== "exec.approval.resolve";
    if (!isRefused && this.#plugin.methods.has(method)) {
      return void this.#plugin.methods.get(method)({
        params,
        client: { connectionSignal: client.closed },
        context: { broadcastToConnIds: (event, payload) => client.send({ type: "event", event, payload }) },
        respond: (ok, payload, error) => client.send({ type: "res", id, ok, payload, error }),
      });
    }
    const outcome = isRefused
      ? { error: this.dice.chance(0.1) ? method === "chat.history" ? OVERLOADED : CLOSING : DRAINING }
      : { payload: this.#reply(client, method, params) };
    client.send({ type: "res", id, ok: !isRefused, ...outcome });
    this.observer.onMoment?.();
  }

  #reply(client: Client, method: string, params): unknown {
    switch (method) {
      case "connect":
        return {
          server: { version: this.version },
          snapshot: { uptimeMs: Date.now() - this.#startedAt },
          auth: { scopes: ALL_SCOPES },
          policy: { maxPayload: 26_214_400, tickIntervalMs: TICK_MS },
        };
      case "chat.send": {
        const runId = params.idempotencyKey;
        if (this.#idempotencyKeys.has(runId)) {
          return { runId, status: this.works.get(runId).ending ? "ok" : "in_flight" };
        }
        this.send(runId, { sender: client, steers: params.queueMode === "steer" });
        return { runId, status: "started" };
      }
      case "chat.abort":
        return { ok: true, aborted: this.#abort(params.runId) };
      case "chat.history": {
        const hasActiveRun = !!this.#active || (!this.#interrupted && this.#queue.length > 0);
        const run = this.#active;
        const pending = [...run?.isPending ? [run] : [], ...this.#queue];
        const items = pending.slice(-params.limit).map(({ work }) => ({ runId: work.id, state: "queued" }));
        const status = run || this.#interrupted ? "running" : this.#restingStatus;
        const times = run?.hasStarted || this.#interrupted
          ? { startedAt: run?.beganAt ?? 0 }
          : { startedAt: 0, endedAt: this.#endedAt };
        // A steer is named in place of the run, until its row is marked.
        // Gateway 2026.6.11 names any prompt that waits.
        const waitingId = this.#queue.findLast(({ steers }) => steers || !this.isNew)?.work.id ??
          [...this.#unmarkedSteers].at(-1);
        return {
          messages: [],
          sessionId: `session-${this.#rewinds}`,
          ...this.isNew && { totalMessages: this.rows.get(this.key)?.length ?? 0 },
          sessionInfo: { hasActiveRun, status, ...this.isNew ? times : { endedAt: times.endedAt } },
          inFlightRun: run && { runId: waitingId ?? run.runId, startedAt: waitingId ? Date.now() : run.beganAt },
          ...this.isNew && { pendingInputs: { items, ...items.length < pending.length && { nextBefore: 1 } } },
        };
      }
      case "sessions.get": {
        const isUnmarked = (row) => this.#unmarkedSteers.has(row.idempotencyKey?.replace(":user", ""));
        const rows = this.rows.get(params.key)?.slice(-params.limit) ?? [];
        return { messages: rows.map((row) => isUnmarked(row) ? withoutSteerMark(row) : row) };
      }
      case "sessions.create":
      case "sessions.patch":
        this.#session = {
          key: this.key,
          createdAt: Date.now(),
          ...this.#session,
          spawnedCwd: params.cwd ?? params.spawnedCwd,
        };
        return { key: this.key, entry: { sessionId: `session-${this.#rewinds}` } };
      case "sessions.describe": {
        const subagent = this.#subagentOf(params.key);
        if (subagent) return { session: sessionRowOf(subagent) };
        const isHere = params.key === this.key && this.#session;
        return { session: isHere ? { ...this.#session, sessionId: `session-${this.#rewinds}` } : null };
      }
      case "sessions.rewind": {
        const { idempotencyKey } = this.rows.get(this.key).find((row) => row.__openclaw.id === params.entryId);
        this.rewind(this.works.get(idempotencyKey.replace(":user", "")));
        return {};
      }
      case "sessions.branches.list":
        return { branches: Array.from({ length: this.#rewinds + 1 }, (_, index) => ({ active: index === 0 })) };
      case "config.get":
        return { config: {} };
      case "agents.list":
        return { agents: [{ id: "main", workspace: FOLDER }] };
      case "models.list":
        return { models: [] };
      case "fs.listDir":
        return { entries: [] };
      case "sessions.subscribe":
        return { subscribed: client.isSubscribed = true };
      case "sessions.messages.subscribe":
        return { subscribed: client.followed.add(params.key).size > 0 };
      case "sessions.abort": {
        const subagent = this.#subagentOf(params.key);
        this.observer.onStopped?.(subagent.parent);
        if (subagent.status === "running") this.#dropSubagent(subagent, "killed");
        return { ok: true };
      }
      case "exec.approval.resolve":
        return this.#resolve(params.id, params.decision);
      case "exec.approval.list":
        return [...this.#approvals.values()].map(({ payload }) => payload);
      case "plugin.approval.list":
        return [];
      case "question.list":
        return { questions: [] };
      case "commands.list":
        return { commands: [{ name: "think", textAliases: ["/think"] }] };
      case "last-heartbeat":
      case "sessions.files.get":
        return { file: {} };
      case "sessions.files.list":
        return {};
      default:
        throw new Error(`The model has no method ${method}.`);
    }
  }
}

export const promptOf = ({ name, script }: Work): string =>
  script.finish === "command" ? "/think low" : `${name.endsWith("3") ? "/src/a.ts is" : "Prompt"} ${name}`;

function promptRowOf(work: Work): object {
  const { id, source } = work;
  if (source === "heartbeat") {
    const provenance = { kind: "internal_system", sourceTool: "heartbeat" };
    return { role: "user", content: "[OpenClaw heartbeat poll]", provenance };
  }
  const fromChat = {
    idempotencyKey: id,
    timestamp: Math.floor(Date.now() / 1000) * 1000,
    __openclaw: { senderName: "Ann", transport: { channel: "telegram" } },
  };
  return { role: "user", content: promptOf(work), idempotencyKey: `${id}:user`, ...source === "chat" && fromChat };
}

function sessionRowOf({ child, status, spawnedAt, endedAt }: Subagent): object {
  const row = { key: child.sessionKey, updatedAt: endedAt ?? spawnedAt, endedAt };
  const isStarting = status === "running" && !child.hasStarted && Date.now() - spawnedAt < 1_000;
  if (isStarting || status === "interrupted") return { ...row, subagentRunState: "interrupted" };
  return { ...row, status, subagentRunState: status === "running" ? "active" : "historical" };
}

const withoutSteerMark = (row) => ({ ...row, __openclaw: { ...row.__openclaw, steerTargetRunId: undefined } });

const reportRunId = ({ child }: Subagent) => `announce:v1:${child.sessionKey}:${child.runId}`;
