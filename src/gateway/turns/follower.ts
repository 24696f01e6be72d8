/**
 * Follows one turn on the gateway to its true end, through every run that belongs to it and through any outage.
 *
 * It does one thing at a time, so events wait in its inbox while it reads what must be shown before them.
 * What it emits may repeat or overlap: the assembler sorts that out.
 * @module
 */
import type { Failure } from "../../errors.ts";
import type { Ending, TurnEvent } from "../../turn/events.ts";
import { dialectOf } from "../dialect.ts";
import type { Gateway } from "../gateway.ts";
import { pause } from "../../waiting.ts";
import { AskDesk, type User } from "./ask_desk.ts";
import { type Ask, askEventOf, readOpenAsks } from "./asks.ts";
import { readActivity, readLatestRows, readTurnsFrom } from "./history.ts";
import { Inbox } from "./inbox.ts";
import { isPassing, Outage } from "./outage.ts";
import { ownAsk } from "./own_ask.ts";
import { type Router, SETTLED_QUESTIONS, type Watcher } from "./router.ts";
import { retryRunId } from "./rows.ts";
import { failedWith, type RunSignal, signalOf } from "./signals.ts";
import {
  answersChild,
  awaitsReport,
  childFinished,
  isWorking,
  readChildOutcome,
  readTasks,
  stopChildren,
} from "./subagents.ts";
import { TurnReader } from "./turn_reader.ts";
import { type Facts, verdictOf } from "./verdict.ts";

export interface FollowerContext {
  gateway: Gateway;
  router: Router;
  graceMs: number;
  log(message: string): void;
}

/** Hands a prompt to the gateway. Both steps are safe to repeat. */
export interface Sender {
  prepare(signal: AbortSignal): Promise<void>;
  /** Gives the answer itself where the gateway acts at once and starts no run. */
  send(runId: string): Promise<string | undefined>;
}

export interface FollowedTurn {
  id: string;
  sessionKey: string;
  /** The folder where the gateway runs the turn's tools, which is known once the sender has prepared. */
  root(): string;
  /** Absent for a turn that was begun elsewhere, or earlier. */
  sender?: Sender;
  user: User;
  emit(event: TurnEvent): void;
}

type Mail =
  | { runId: string; signal: RunSignal }
  | { ask: NonNullable<ReturnType<typeof askEventOf>> }
  | { lost: Failure };

/** How often the gateway is asked about a turn: when its events flow, and when they cannot be relied on. */
const QUIET_CHECK_MS = 15_000;
const POLL_MS = 1_000;
/** Gateway 2026.6.11 fails a session that existed before its first turn until it has been left alone this long. */
const CONFLICT_REST_MS = 46_000;

export class Follower {
  readonly #gateway: Gateway;
  readonly #reader: TurnReader;
  readonly #desk: AskDesk;
  readonly #outage: Outage;
  readonly #inbox = new Inbox<Mail>();
  readonly #resources = new DisposableStack();
  readonly #stopped = new AbortController();
  /** The turn's runs, and whether each has ended. */
  readonly #runs = new Map<string, boolean>();
  readonly #watchedChildren = new Set<string>();
  readonly #endedChildren = new Set<string>();
  #runId: string;
  #delivery: "unsent" | "unacknowledged" | "acknowledged";
  #sending: Promise<unknown> = Promise.resolve();
  #reported: Ending | undefined;
  #sawModel = false;
  /** Events were missed at some point, so the stored rows have the last word. */
  #hadGap: boolean;
  /** Events were missed and have not been made up for yet. */
  #behind: boolean;
  #checkAt = Infinity;
  #doubtedSince: number | undefined;

  constructor(private readonly context: FollowerContext, private readonly turn: FollowedTurn) {
    this.#gateway = context.gateway;
    this.#reader = new TurnReader(turn.root);
    this.#desk = new AskDesk(context.gateway, turn.user, context.log);
    this.#outage = new Outage(context.gateway, context.graceMs, (text) => turn.emit({ type: "status", text }));
    this.#runId = turn.id;
    this.#delivery = turn.sender ? "unsent" : "acknowledged";
    this.#hadGap = this.#behind = !turn.sender;
    this.#runs.set(turn.id, false);
  }

  /** Resolves with the turn's ending, or with nothing once it has been left or aborted. */
  async follow(): Promise<Ending | undefined> {
    using resources = this.#resources;
    for (const topic of [this.turn.sessionKey, this.turn.id, SETTLED_QUESTIONS]) this.#watch(topic);
    resources.use(this.#gateway.hold());
    resources.use(this.#gateway.listen({ onOffline: (lost) => this.#inbox.put({ lost }) }));
    resources.adopt(setInterval(() => this.#inbox.wake(), POLL_MS / 2), clearInterval);
    resources.defer(() => this.#desk.close({ refuse: false }));
    while (!this.#stopped.signal.aborted) {
      try {
        const ending = await this.#advance();
        if (ending) return ending;
      } catch (error) {
        if (!isPassing(error)) throw error;
        await this.#outage.wait(error, this.#stopped.signal);
        this.#inbox.discard((mail) => "lost" in mail);
        if (this.#delivery !== "unsent") this.#fallBehind();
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
    await this.#sending.catch(() => {});
    if (this.#delivery === "unsent") return;
    const { sessionKey } = this.turn;
    const runs = [...this.#runs].filter(([, ended]) => !ended || this.#handedOver).map(([runId]) => runId);
    await Promise.all(runs.map((runId) => this.#gateway.deliver("chat.abort", { sessionKey, runId })));
    await stopChildren(this.#gateway, sessionKey, [...this.#reader.children.values()]);
  }

  get #handedOver(): boolean {
    return this.#reported !== undefined && !this.#sawModel;
  }

  #watch(topic: string): void {
    if (!this.#resources.disposed) this.#resources.use(this.context.router.watch(topic, this.#collect));
  }

  readonly #collect: Watcher = (frame, runId) => {
    const signal = signalOf(frame);
    if (signal) return runId && this.#inbox.put({ runId, signal });
    const ask = askEventOf(frame);
    if (ask) this.#inbox.put({ ask });
  };

  #emit(events: TurnEvent[]): void {
    for (const event of events) this.turn.emit(event);
    if (this.#watchedChildren.size === this.#reader.children.size) return;
    for (const { sessionKey } of this.#reader.children.values()) {
      if (!this.#watchedChildren.has(sessionKey)) this.#watch(sessionKey);
      this.#watchedChildren.add(sessionKey);
    }
  }

  #fallBehind(): void {
    this.#hadGap = this.#behind = true;
  }

  #advance(): Promise<Ending | void> | void {
    if (this.#delivery === "unsent") return this.#send();
    if (this.#behind) return this.#reconcile();
    const mail = this.#inbox.take();
    if (!mail) return Date.now() >= this.#checkAt ? this.#reconcile() : this.#inbox.changed();
    if ("lost" in mail) throw mail.lost;
    if ("signal" in mail) return this.#onSignal(mail.runId, mail.signal);
    return mail.ask.is === "settled" ? this.#desk.settled(mail.ask.id) : this.#putIfOwn(mail.ask);
  }

  async #send(): Promise<Ending | void> {
    const sender = this.turn.sender!;
    await sender.prepare(this.#stopped.signal);
    if (this.#stopped.signal.aborted) return;
    this.#outage.end();
    this.#inbox.discard((mail) => "lost" in mail);
    this.#delivery = "unacknowledged";
    const sending = this.#sending = sender.send(this.#runId);
    const text = await sending;
    this.#delivery = "acknowledged";
    this.#checkAt = Date.now() + QUIET_CHECK_MS;
    if (text === undefined) return;
    this.#emit([{ type: "text_delta", channel: "answer", step: 0, offset: 0, text }]);
    return { type: "turn_completed", reason: "end_turn" };
  }

  #onSignal(runId: string, signal: RunSignal): Promise<Ending | void> | void {
    const child = this.#reader.children.get(runId);
    if (child) {
      if (signal.is === "text" && signal.channel === "answer") {
        this.#emit([{ type: "tool_progress", id: child.toolId, offset: 0, text: signal.text }]);
      } else if (signal.is === "ending") this.#emit([childFinished(child, signal.ending, signal.text)]);
      return;
    }
    if (!this.#isOwnLiveRun(runId)) return;
    this.#checkAt = Date.now() + QUIET_CHECK_MS;
    if (signal.is === "ending") return this.#onEnding(runId, signal);
    this.#sawModel = true;
    if (signal.is === "tool_start" && !signal.parentId) return this.#onToolStart(signal);
    this.#emit(this.#reader.live(signal));
  }

  #isOwnLiveRun(runId: string): boolean {
    if (!this.#runs.has(runId) && this.#reader.children.values().some((child) => answersChild(runId, child))) {
      this.#adopt(runId);
    }
    return this.#runs.get(runId) === false;
  }

  /** The gateway sends tool events only to the client that began a run, so an adopted one starts with a gap. */
  #adopt(runId: string): void {
    this.#runs.set(runId, false);
    this.#reported = undefined;
    this.#fallBehind();
  }

  async #onToolStart(signal: Extract<RunSignal, { is: "tool_start" }>): Promise<void> {
    if (this.#hadGap || this.#reader.missesText || !dialectOf(await this.#gateway.ready()).streamsThinking) {
      this.#emit(this.#reader.wordsBefore(signal.id, await readLatestRows(this.#gateway, this.turn.sessionKey)));
    }
    this.#emit(this.#reader.live(signal));
  }

  async #onEnding(runId: string, signal: Extract<RunSignal, { is: "ending" }>): Promise<Ending | void> {
    if (signal.ending.type === "turn_failed" && await this.#restAfterConflict(signal.ending.message)) return;
    this.#sawModel ||= signal.text !== "" || signal.ending.type !== "turn_completed";
    if (!this.#hadGap) this.#emit(this.#reader.closingText(signal));
    this.#runs.set(runId, true);
    const ending = this.#reported = this.#reader.endRun(signal);
    if (this.#hadGap || this.#handedOver || this.#reader.children.size > 0) return await this.#reconcile();
    return await this.#completed(ending);
  }

  /** Adds what only the run's last row has: thinking that was not streamed, or the model's own error. */
  async #completed(ending: Ending): Promise<Ending> {
    if (ending.type !== "turn_failed" && dialectOf(await this.#gateway.ready()).streamsThinking) return ending;
    const [turn] = await readTurnsFrom(this.#gateway, this.turn.sessionKey, this.turn.id);
    const last = turn?.rows.at(-1);
    if (last?.role !== "assistant") return ending;
    this.#emit(this.#reader.lastThought(last));
    const cause = last.errorMessage;
    if (ending.type !== "turn_failed" || !cause || ending.message.includes(cause)) return ending;
    return failedWith(`${ending.message} The model said: ${cause}`);
  }

  async #restAfterConflict(message: string): Promise<boolean> {
    const conflicted = !this.#sawModel && message.includes("session initialization conflicted");
    if (!conflicted || !this.turn.sender || this.#runId !== this.turn.id) return false;
    this.#runs.set(this.#runId, true);
    this.#runId = retryRunId(this.turn.id);
    this.#runs.set(this.#runId, false);
    this.#delivery = "unsent";
    this.#emit([{ type: "status", text: "This gateway release needs 45 s to recover this session. Waiting…" }]);
    await pause(CONFLICT_REST_MS, this.#stopped.signal);
    return true;
  }

  #putIfOwn(ask: Ask): void {
    const isOwnRun = (runId: string) => this.#isOwnLiveRun(runId);
    const own = ownAsk(ask, this.turn.sessionKey, this.#reader, isOwnRun);
    if (own) this.#desk.put(own);
  }

  /** Asks the gateway where the turn stands, and makes up for whatever was missed. */
  async #reconcile(): Promise<Ending | void> {
    const { id, sessionKey } = this.turn;
    const catchingUp = this.#behind;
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
    const children = await this.#settleChildren();
    if (catchingUp) {
      const open = await readOpenAsks(this.#gateway);
      this.#desk.keepOnly(open);
      for (const ask of open) this.#putIfOwn(ask);
      this.#behind = false;
    }
    this.#outage.end();

    const verdict = verdictOf({
      activity,
      stored,
      children,
      ownRunIsActive: streaming || activity.queuedRunIds.includes(this.#runId),
      acknowledged: this.#delivery === "acknowledged",
      reported: this.#reported,
      handedOver: this.#handedOver,
      gatewayResumesRuns: dialectOf(await this.#gateway.ready()).resumesRuns,
    });
    this.#doubtedSince = verdict.is === "ended" ? this.#doubtedSince ?? Date.now() : undefined;
    if (verdict.is === "unsent") this.#delivery = "unsent";
    else if (verdict.is === "running") {
      if (verdict.adopt && !this.#runs.has(verdict.adopt)) this.#adopt(verdict.adopt);
    } else if (Date.now() - this.#doubtedSince! >= verdict.patienceMs) return verdict.ending;
  }

  async #settleChildren(): Promise<Facts["children"]> {
    if (this.#reader.children.size === 0) return "done";
    const tasks = await readTasks(this.#gateway, this.turn.sessionKey);
    for (const [runId, child] of this.#reader.children) {
      if (this.#endedChildren.has(runId) || isWorking(tasks.get(runId))) continue;
      this.#emit([await readChildOutcome(this.#gateway, child, tasks.get(runId))]);
      this.#endedChildren.add(runId);
    }
    if (this.#endedChildren.size < this.#reader.children.size) return "working";
    return this.#endedChildren.values().some((runId) => awaitsReport(tasks.get(runId))) ? "reporting" : "done";
  }
}
