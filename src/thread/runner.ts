/** Runs one thread's state machine. It owns the state, the timer and the way to the gateway, and decides nothing. */
import { Failure, unexpectedError } from "../common/errors.ts";
import { LONGEST_TIMER_MS } from "../common/waiting.ts";
import { dialectOf } from "../gateway/dialect.ts";
import { SessionFiles } from "../gateway/files/session_files.ts";
import type { Gateway } from "../gateway/gateway.ts";
import type { Download } from "../gateway/link/download.ts";
import { type EventFrame, isRetryable } from "../gateway/link/frames.ts";
import { type Router, SETTLED_QUESTIONS, type Watcher } from "../gateway/router.ts";
import type { Conversation } from "../gateway/sessions/conversation.ts";
import { agentOfKey, keyInEvents, threadIdOfKey } from "../gateway/sessions/keys.ts";
import { userRequestEventOf } from "../gateway/turns/approvals.ts";
import { type Address, type RunSignal, sessionSignalOf, signalOf } from "../gateway/turns/signals.ts";
import { abort, readSnapshot } from "./calls.ts";
import { Display, type ThreadListener, type TurnListener } from "./display.ts";
import {
  type Call,
  type Effect,
  type Fault,
  initialState,
  type Input,
  type Origin,
  type RecordedTurn,
  type SessionPlace,
  type Snapshot,
  type ThreadState,
} from "./state.ts";
import { nextTickAt, step } from "./step.ts";
import type { Transcript } from "./transcript.ts";

export interface ThreadContext {
  gateway: Gateway;
  router: Router;
  download: Download;
  graceMs: number;
  log(message: string): void;
}

/** Hands one prompt to the gateway. Both steps are safe to repeat. */
export interface PromptSender {
  /** Known once the prompt has been prepared. */
  readonly isCommand: boolean;
  /** False while the prompt has to wait. `isBusy` is given where the thread knows, so the gateway need not be asked. */
  prepare(session: { runId: string; isBusy?: boolean }, signal: AbortSignal): Promise<boolean>;
  /** Gives the answer itself where the gateway acts at once and starts no run. */
  send(runId: string): Promise<string | undefined>;
}

export class ThreadRunner {
  #state: ThreadState;
  #inputs: Input[] = [];
  readonly #files: SessionFiles;
  readonly #display: Display;
  readonly #prompts = new Map<string, { sender: PromptSender; ended: AbortController }>();
  readonly #watches = new Map<string, Disposable>();
  /** While there are turns, a silent line is noticed soon. */
  #hold: Disposable | undefined;
  #listening: Disposable | undefined;
  #timer: { at: number; id: ReturnType<typeof setTimeout> } | undefined;
  #idle: PromiseWithResolvers<void> | undefined;
  /** The thread's time never runs backwards: it is ahead of the system's by as much as that has been set back. */
  #clock = { now: 0, lead: 0 };

  constructor(
    private readonly context: ThreadContext,
    private readonly conversation: Conversation,
    private readonly transcript: Transcript,
    private readonly listener: ThreadListener,
  ) {
    this.#files = new SessionFiles(context.gateway, context.download, conversation, transcript);
    this.#display = new Display(context, this.#files, listener);
    this.#state = initialState(this.#place(), context.graceMs, listener.isLive);
  }

  /** From now on, a live thread shows what happens in it elsewhere. */
  start(): void {
    const { exists, key } = this.conversation;
    const isEmpty = !exists && threadIdOfKey(key) !== undefined && this.#state.live?.reached === undefined;
    this.#take({ type: "start", isEmpty });
  }

  /** Whether a turn of one of these origins is being shown. */
  has(...origins: Origin[]): boolean {
    return this.#state.turns.some((turn) =>
      origins.includes(turn.origin) && turn.phase !== "cancelling" && !turn.isMuted
    );
  }

  /** Unlike `has`, this counts a turn that was cancelled and whose run may not have stopped. */
  get awaitsOwnRun(): boolean {
    return this.#state.turns.some(({ origin }) => origin === "own");
  }

  /** Adds an own turn. */
  prompt(turnId: string, sender: PromptSender, listener: TurnListener): void {
    this.context.log(`turn ${turnId} opens as own`);
    this.#display.add(turnId, listener, { isOwn: true });
    this.#prompts.set(turnId, { sender, ended: new AbortController() });
    this.#take({ type: "prompt", turnId });
  }

  /** Lets nothing wait for the pictures that are still being fetched. */
  skipPictures(): void {
    this.#display.skipPictures();
  }

  /** Ends these turns at once, and stops their runs as soon as the gateway can be reached. */
  cancel(...origins: Origin[]): void {
    this.#take({ type: "cancel", turnIds: this.#idsOf(origins) });
  }

  /** Shows the thread's past, and follows its last turn if that is still running. */
  load({ turns, complete }: { turns: RecordedTurn[]; complete: boolean }, snapshot?: Snapshot): Promise<void> {
    if (!snapshot) this.#files.assumeAway();
    this.#take({ type: "load", recorded: turns, isComplete: complete, snapshot, place: this.#place() });
    return this.shown();
  }

  /** Resolves once all that has happened so far is shown, and so is in the ledger. */
  shown(): Promise<void> {
    return this.#display.shown();
  }

  /** Stops following, and lets the turns run on. Resolves once earlier cancels have reached the gateway. */
  close(): Promise<void> {
    const { promise } = this.#idle ??= Promise.withResolvers();
    this.#take({ type: "close" });
    return promise;
  }

  #now(): number {
    const now = Math.max(this.#clock.now, Date.now() + this.#clock.lead);
    this.#clock = { now, lead: now - Date.now() };
    return now;
  }

  #idsOf(origins: Origin[]): string[] {
    return this.#state.turns.filter(({ origin }) => origins.includes(origin)).map(({ id }) => id);
  }

  /** An input that a listener gives in the midst of a step waits until that step's effects are done. */
  #take(input: Input): void {
    if (this.#inputs.push(input) > 1) return;
    const before = this.#state;
    try {
      for (const next of this.#inputs) {
        const [state, effects] = step(this.#state, next, this.#now());
        this.#state = state;
        for (const effect of effects) this.#perform(effect, next.type === "load");
      }
    } finally {
      this.#inputs = [];
      if (this.#state !== before) this.#syncTimerAndWatches();
    }
  }

  #perform(effect: Effect, isReplay: boolean): void {
    const { log } = this.context;
    switch (effect.type) {
      case "prepare":
        return void this.#prepare(effect).then(
          (reply) => this.#take(reply),
          (error) => this.#take({ type: "prepare_failed", turnId: effect.turnId, ...this.#faultOf(error) }),
        );
      case "send":
      case "abort":
      case "read_words":
      case "read_snapshot":
        return void this.#call(effect).then(
          (reply) => this.#take(reply),
          (error) => this.#take({ type: "call_failed", ...this.#faultOf(error) }),
        );
      case "open_turn":
        log(`turn ${effect.turnId} opens as ${effect.origin}`);
        return this.#display.take({ ...effect, at: effect.at - this.#clock.lead }, isReplay);
      case "give_up":
        log(`turn ${effect.turnId} is given up`);
        break;
      case "end_turn":
        this.#prompts.get(effect.turnId)?.ended.abort();
        this.#prompts.delete(effect.turnId);
    }
    this.#display.take(effect, isReplay);
  }

  async #prepare({ turnId, ahead, leavesAcpKey }: Effect & { type: "prepare" }): Promise<Input> {
    const { sender, ended: { signal } } = this.#prompts.get(turnId)!;
    const reply = (isReady: boolean): Input => ({
      type: "prepared",
      turnId,
      isReady,
      isCommand: sender.isCommand,
      place: this.#place(),
    });
    await this.context.gateway.ready();
    if (ahead === "turn") return reply(false);
    if (leavesAcpKey) await this.conversation.leaveAcpKey();
    const [isReady] = await Promise.all([
      sender.prepare({ runId: turnId, isBusy: ahead === "unknown" ? undefined : ahead === "run" }, signal),
      this.#subscribe({ toAll: this.listener.isLive }),
    ]);
    return reply(isReady);
  }

  async #call(call: Call): Promise<Input> {
    const { context: { gateway }, conversation: { key }, transcript } = this;
    const sender = "turnId" in call ? this.#prompts.get(call.turnId)?.sender : undefined;
    const hello = await gateway.ready();
    if (call.type === "abort") return { type: "aborted", stopped: await abort(gateway, key, call) };
    // The connection may be another than the one on which the prompt was prepared.
    await this.#subscribe({ toAll: this.listener.isLive || (call.type === "read_snapshot" && call.afterGap) });
    const reply: Input = call.type === "send"
      ? { type: "sent", answer: await sender!.send(call.runId) }
      : call.type === "read_words"
      ? { type: "words", rows: await transcript.rowsWithCall(call.signal.id) }
      : { type: "snapshot", snapshot: await readSnapshot({ gateway, key, transcript }, call), place: this.#place() };
    // The parts of the reply came over two connections, and events were missed between them.
    if (gateway.hello !== hello) throw new Failure("unreachable", "The connection to the gateway was lost.");
    return reply;
  }

  async #subscribe({ toAll }: { toAll: boolean }): Promise<void> {
    const { router } = this.context;
    await Promise.all([router.subscribe(this.conversation.key), toAll && router.subscribeToAll()]);
  }

  #faultOf(error: unknown): Fault {
    if (isRetryable(error)) return { failure: error, retryInMs: this.context.gateway.retryDelayAfter(error) };
    return { failure: error instanceof Failure ? error : unexpectedError(error) };
  }

  #place(): SessionPlace {
    const { hello } = this.context.gateway;
    const { key, root, seesFolder, sessionId } = this.conversation;
    const roots = { gateway: root, editor: this.listener.folder, areApart: !seesFolder };
    return { key, keyInEvents: keyInEvents(key, hello), roots, sessionId, dialect: hello && dialectOf(hello) };
  }

  readonly #watcher: Watcher = {
    onText: (signal, address) => {
      if (!this.#isOfOtherAgent(address)) this.#onSignal(signal, address);
    },
    onEvent: (frame, address) => {
      if (!this.#isOfOtherAgent(address)) this.#onEvent(frame, address);
    },
  };

  /** Under global scope, the main sessions of all agents go by one key. */
  #isOfOtherAgent({ sessionKey, agentId }: Address): boolean {
    const { key, keyInEvents } = this.#state.place;
    return key !== keyInEvents && sessionKey === keyInEvents && Boolean(agentId) && agentId !== agentOfKey(key);
  }

  #onSignal(signal: RunSignal, { runId, sessionKey }: Address): void {
    const isElsewhere = Boolean(sessionKey) && sessionKey !== this.#state.place.keyInEvents;
    if (runId) this.#take({ type: "signal", runId, signal, isElsewhere });
  }

  #onEvent(frame: EventFrame, address: Address): void {
    const isHere = address.sessionKey === this.#state.place.keyInEvents;
    const news = isHere && sessionSignalOf(frame, this.conversation.sessionId);
    if (news) return this.#take({ type: "session", signal: news });
    const signal = signalOf(frame);
    if (signal) return this.#onSignal(signal, address);
    const request = userRequestEventOf(frame);
    if (request) {
      this.#take(request.is === "settled" ? { type: "request_settled", id: request.id } : { type: "request", request });
    }
  }

  #syncTimerAndWatches(): void {
    const { turns, place, live } = this.#state;
    const { gateway, router } = this.context;
    this.#setTimer(nextTickAt(this.#state));
    if (turns.length > 0) this.#hold ??= gateway.hold();
    else this.#hold = void this.#hold?.[Symbol.dispose]();
    if (turns.length === 0 && !live?.isStarted) {
      this.#listening = void this.#listening?.[Symbol.dispose]();
      this.#watchOnly([]);
      return this.#idle?.resolve();
    }
    this.#listening ??= gateway.listen({
      onOnline: () => this.#take({ type: "online" }),
      onOffline: (failure) => this.#take({ type: "offline", ...this.#faultOf(failure) }),
    });
    const topics = [place.keyInEvents, SETTLED_QUESTIONS];
    for (const { prompt, reading } of turns) {
      topics.push(prompt.runId);
      for (const { sessionKey } of reading.subagents) {
        topics.push(sessionKey);
        // Without it, only the subagent's progress is missed.
        if (gateway.hello) router.subscribeToRuns(sessionKey);
      }
    }
    this.#watchOnly(topics);
  }

  #watchOnly(topics: string[]): void {
    for (const [topic, watch] of this.#watches) {
      if (!topics.includes(topic) && this.#watches.delete(topic)) watch[Symbol.dispose]();
    }
    for (const topic of topics) {
      if (!this.#watches.has(topic)) this.#watches.set(topic, this.context.router.watch(topic, this.#watcher));
    }
  }

  /** Each chunk moves the next tick further off. A timer that fires early costs less than setting one for each. */
  #setTimer(at: number): void {
    if (this.#timer && this.#timer.at <= at && at < Infinity) return;
    clearTimeout(this.#timer?.id);
    const tick = () => {
      this.#timer = undefined;
      this.#take({ type: "tick" });
    };
    this.#timer = at < Infinity
      ? { at, id: setTimeout(tick, Math.min(at - this.#now(), LONGEST_TIMER_MS)) }
      : undefined;
  }
}
