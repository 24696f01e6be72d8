/**
 * Follows one turn on the gateway to its true end, through every run that belongs to it and through any outage.
 *
 * It does one thing at a time, so events wait in its inbox while it reads what must be shown before them.
 * What it emits may repeat or overlap: the assembler sorts that out.
 * @module
 */
import type { Failure } from "../../common/errors.ts";
import type { Ending, TurnEvent } from "../../turn/events.ts";
import { dialectOf } from "../dialect.ts";
import type { Gateway } from "../gateway.ts";
import { isRetryable } from "../link/frames.ts";
import { keyInEvents } from "../sessions/keys.ts";
import { PendingApprovals, type User } from "./pending_approvals.ts";
import { readUserRequests, type UserRequest, userRequestEventOf } from "./approvals.ts";
import { Children } from "./children.ts";
import { type CurableFault, Dispatch, type Sender } from "./dispatch.ts";
import { mayResumeRunFrom, readActivity, readLatestRows, readTurnsFrom } from "./history.ts";
import { Inbox } from "./inbox.ts";
import { Outage } from "./outage.ts";
import { ownAsk } from "./own_ask.ts";
import { type Router, SETTLED_QUESTIONS, type Watcher } from "../router.ts";
import { endingOfRows } from "./rows.ts";
import { Runs } from "./runs.ts";
import { failedWith, REFUSED, type RunSignal, signalOf } from "./signals.ts";
import { stopTurn } from "./stop.ts";
import { TurnReader } from "./turn_reader.ts";
import { verdictOf } from "./verdict.ts";

export interface FollowerContext {
  gateway: Gateway;
  router: Router;
  graceMs: number;
  log(message: string): void;
}

export interface FollowedTurn {
  id: string;
  sessionKey: string;
  /** The folder where the gateway runs the turn's tools, which is known once the sender has prepared. */
  root(tool: string): string;
  /** Absent for a turn that was begun elsewhere, or earlier. */
  sender?: Sender;
  user: User;
  emit(event: TurnEvent): void;
}

type Mail =
  | { runId: string; signal: RunSignal }
  | { ask: NonNullable<ReturnType<typeof userRequestEventOf>> }
  | { lost: Failure };

/** How often the gateway is asked about a turn: when its events flow, and when they cannot be relied on. */
const QUIET_CHECK_MS = 15_000;
const POLL_MS = 1_000;

export class Follower {
  readonly #gateway: Gateway;
  readonly #dispatch: Dispatch;
  readonly #reader: TurnReader;
  readonly #children: Children;
  readonly #desk: PendingApprovals;
  readonly #outage: Outage;
  readonly #inbox = new Inbox<Mail>();
  readonly #resources = new DisposableStack();
  readonly #stopped = new AbortController();
  readonly #runs = new Runs();
  readonly #topics = new Set<string>();
  readonly #beganAt = Date.now();
  /** Events were missed at some point, so the stored rows have the last word. */
  #hadGap = false;
  /** Events were missed and have not been made up for yet. */
  #behind: boolean;
  #checkAt = Infinity;
  #doubtedSince: number | undefined;

  constructor(private readonly context: FollowerContext, private readonly turn: FollowedTurn) {
    this.#gateway = context.gateway;
    this.#reader = new TurnReader(turn.root);
    this.#children = new Children(context.gateway, turn, this.#reader.children, this.#tell);
    this.#desk = new PendingApprovals(context.gateway, turn.user, context.log);
    this.#outage = new Outage(context.gateway, context.graceMs, (text) => this.#tell({ type: "status", text }));
    this.#dispatch = new Dispatch(turn.id, turn.sender);
    this.#behind = !turn.sender;
    this.#runs.begin(turn.id);
  }

  /** Resolves with the turn's ending, or with nothing once it has been left or aborted. */
  async follow(): Promise<Ending | undefined> {
    using resources = this.#resources;
    for (const topic of [this.#keyInEvents, this.turn.id, SETTLED_QUESTIONS]) this.#watch(topic);
    resources.use(this.#gateway.hold());
    resources.use(this.#gateway.listen({ onOffline: (lost) => this.#inbox.put({ lost }) }));
    resources.adopt(setInterval(() => this.#inbox.wake(), POLL_MS / 2), clearInterval);
    resources.defer(() => this.#desk.close({ refuse: false }));
    while (!this.#stopped.signal.aborted) {
      try {
        const ending = await this.#advance();
        if (ending && !this.#stopped.signal.aborted) return ending;
      } catch (error) {
        if (!isRetryable(error)) throw error;
        this.#behind = this.#dispatch.state !== "unsent";
        await this.#outage.wait(error, { sent: this.#behind, signal: this.#stopped.signal });
        this.#inbox.discard((mail) => "lost" in mail);
      }
    }
  }

  /** Stops following, and lets the turn run on. */
  leave(): void {
    this.#desk.close({ refuse: false });
    this.#stopped.abort();
    this.#inbox.wake();
  }

  /** Stops following, and stops the turn's own runs and subagents as soon as the gateway can be reached. */
  async abort(): Promise<void> {
    this.#desk.close({ refuse: true });
    this.leave();
    // An abort that overtook its send would find nothing to stop.
    await this.#dispatch.landed();
    if (this.#dispatch.state === "unsent") return;
    await stopTurn(this.#gateway, {
      id: this.turn.id,
      beganAt: this.#beganAt,
      sessionKey: this.turn.sessionKey,
      runIds: this.#runs.stoppable,
      children: [...this.#reader.children.values()],
      hasUnseenWork: this.#behind || this.#hadGap || this.#runs.handedOver,
    });
  }

  get #keyInEvents(): string {
    return keyInEvents(this.turn.sessionKey, this.#gateway.hello);
  }

  #watch(topic: string): void {
    if (this.#resources.disposed || this.#topics.has(topic)) return;
    this.#topics.add(topic);
    this.#resources.use(this.context.router.watch(topic, this.#collect));
  }

  readonly #collect: Watcher = (frame, runId) => {
    const signal = signalOf(frame);
    if (signal) return runId && this.#inbox.put({ runId, signal });
    const ask = userRequestEventOf(frame);
    if (ask) this.#inbox.put({ ask });
  };

  /** A read that was under way when the follower stopped still ends, but has nobody to tell. */
  readonly #tell = (event: TurnEvent): void => {
    if (!this.#stopped.signal.aborted) this.turn.emit(event);
  };

  #emit(events: TurnEvent[]): void {
    for (const event of events) this.#tell(event);
    for (const { sessionKey } of this.#reader.children.values()) this.#watch(sessionKey);
  }

  #advance(): Promise<Ending | void> | void {
    if (this.#dispatch.state === "unsent") return this.#prepareAndSend();
    if (this.#behind) return this.#reconcile();
    if (this.#dispatch.state === "astray") return this.#send();
    const mail = this.#inbox.take();
    if (!mail) return Date.now() >= this.#checkAt ? this.#reconcile() : this.#inbox.changed();
    if ("lost" in mail) throw mail.lost;
    if ("signal" in mail) return this.#onSignal(mail.runId, mail.signal);
    return mail.ask.is === "settled" ? this.#desk.settled(mail.ask.id) : this.#putIfOwn(mail.ask);
  }

  async #prepareAndSend(): Promise<Ending | void> {
    await this.#dispatch.prepare(this.#stopped.signal);
    if (this.#stopped.signal.aborted) return;
    this.#outage.end();
    this.#inbox.discard((mail) => "lost" in mail);
    return await this.#send();
  }

  async #send(): Promise<Ending | void> {
    this.#watch(this.#keyInEvents);
    const text = await this.#dispatch.send();
    this.#checkAt = Date.now() + QUIET_CHECK_MS;
    if (text === undefined) return;
    this.#emit([{ type: "text_delta", channel: "answer", step: 0, offset: 0, text }]);
    return { type: "turn_completed", reason: "end_turn" };
  }

  #onSignal(runId: string, signal: RunSignal): Promise<Ending | void> | void {
    const child = this.#reader.children.get(runId);
    if (child) return this.#children.hear(child, signal);
    if (!this.#isOwnLiveRun(runId)) return;
    this.#checkAt = Date.now() + QUIET_CHECK_MS;
    if (signal.is === "ending") return this.#onEnding(runId, signal);
    this.#runs.reachModel();
    if (signal.is === "tool_start" && !signal.parentId) return this.#onToolStart(signal);
    this.#emit(this.#reader.live(signal));
  }

  #isOwnLiveRun(runId: string): boolean {
    if (!this.#runs.has(runId) && this.#children.areAnsweredBy(runId)) this.#adopt(runId);
    return this.#runs.isLive(runId);
  }

  /** The gateway sends tool events only to the client that began a run, so an adopted one starts with a gap. */
  #adopt(runId: string): void {
    this.#runs.begin(runId);
    this.#behind = true;
  }

  async #onToolStart(signal: Extract<RunSignal, { is: "tool_start" }>): Promise<void> {
    if (this.#hadGap || this.#reader.missesText || !dialectOf(await this.#gateway.ready()).streamsThinking) {
      this.#emit(this.#reader.wordsBefore(signal.id, await readLatestRows(this.#gateway, this.turn.sessionKey)));
    }
    this.#emit(this.#reader.live(signal));
  }

  async #onEnding(runId: string, signal: Extract<RunSignal, { is: "ending" }>): Promise<Ending | void> {
    const failure = signal.ending.type === "turn_failed" ? signal.ending.message : "";
    const fault = this.#dispatch.curableFaultIn(failure || signal.text, this.turn.sessionKey);
    if (fault === "acp_key" || (fault && !this.#runs.reachedModel)) return await this.#retry(fault);
    if (signal.text !== "" || signal.ending.type !== "turn_completed") this.#runs.reachModel();
    this.#emit(this.#reader.closingText(signal));
    const ending = this.#reader.endRun(signal);
    this.#runs.end(runId, ending);
    if (this.#hadGap || this.#runs.handedOver || this.#reader.children.size > 0) return await this.#reconcile();
    return await this.#completed(ending);
  }

  /** Adds what only the run's last row has: thinking that was not streamed, or the model's own error. */
  async #completed(ending: Ending): Promise<Ending> {
    if (ending.type !== "turn_failed" && dialectOf(await this.#gateway.ready()).streamsThinking) return ending;
    const [turn] = await readTurnsFrom(this.#gateway, this.turn.sessionKey, this.turn.id);
    const last = turn?.rows.at(-1);
    if (last?.role !== "assistant") return ending;
    this.#emit(this.#reader.lastThought(last));
    if (endingOfRows([last]) === REFUSED) return REFUSED;
    const cause = last.errorMessage;
    if (ending.type !== "turn_failed" || !cause || ending.message.includes(cause)) return ending;
    return failedWith(`${ending.message} The model said: ${cause}`);
  }

  async #retry(fault: CurableFault): Promise<void> {
    this.#runs.end(this.#dispatch.runId);
    if (fault === "conflict") {
      this.#emit([{ type: "status", text: "This gateway release needs 45 s to recover this session. Waiting…" }]);
    }
    const cured = this.#dispatch.retry(fault, this.#stopped.signal);
    this.#runs.begin(this.#dispatch.runId);
    await cured;
  }

  #putIfOwn(ask: UserRequest): void {
    const isOwnRun = (runId: string) => this.#isOwnLiveRun(runId);
    const own = ownAsk(ask, this.#keyInEvents, this.#reader, isOwnRun);
    if (own && !this.#stopped.signal.aborted) this.#desk.put(own);
  }

  /** Asks the gateway where the turn stands, and makes up for whatever was missed. */
  async #reconcile(): Promise<Ending | void> {
    const { id, sessionKey } = this.turn;
    const catchingUp = this.#behind;
    this.#hadGap ||= catchingUp;
    // On a new socket, tool events come only to subscribers.
    if (catchingUp) await this.#gateway.call("sessions.subscribe", {});
    const activity = await readActivity(this.#gateway, sessionKey);
    const streaming = activity.runId !== undefined && this.#isOwnLiveRun(activity.runId);
    this.#checkAt = Date.now() + (streaming && !catchingUp ? QUIET_CHECK_MS : POLL_MS);
    if (streaming && !catchingUp) return;

    const stored = await readTurnsFrom(this.#gateway, sessionKey, id);
    if (stored[0]) {
      // Text that came before the rows can no longer be placed. It is cumulative, so what comes next has it too.
      this.#inbox.discard((mail) => "signal" in mail && mail.signal.is === "text");
      this.#hadGap = true;
      this.#emit(this.#reader.stored(stored[0].rows));
    }
    const children = await this.#children.settle();
    if (catchingUp) {
      const open = await readUserRequests(this.#gateway);
      this.#desk.keepOnly(open);
      for (const ask of open) this.#putIfOwn(ask);
      this.#behind = false;
    }
    this.#outage.end();

    const beganAt = this.turn.sender ? this.#beganAt : stored[0]?.prompt?.timestamp ?? this.#beganAt;
    const verdict = verdictOf({
      activity,
      stored,
      children,
      ownRunIsActive: streaming || activity.queuedRunIds.includes(this.#dispatch.runId),
      acknowledged: this.#dispatch.state === "acknowledged",
      reported: this.#runs.reported,
      handedOver: this.#runs.handedOver,
      mayBeResumed: mayResumeRunFrom(this.#gateway, sessionKey, beganAt),
    });
    if (verdict.is === "ended" && verdict.notice && this.#doubtedSince === undefined) {
      this.#emit([{ type: "status", text: verdict.notice }]);
    }
    this.#doubtedSince = verdict.is === "ended" ? this.#doubtedSince ?? Date.now() : undefined;
    if (verdict.is === "unsent") this.#dispatch.wentAstray();
    else if (verdict.is === "running") {
      if (verdict.adopt && !this.#runs.has(verdict.adopt)) this.#adopt(verdict.adopt);
    } else if (Date.now() - this.#doubtedSince! >= verdict.patienceMs) return verdict.ending;
  }
}
