/** Runs one thread's state machine. It owns the state, the timer and the way to the gateway, and decides nothing. */
import { Failure, messageOf } from "../common/errors.ts";
import { LONGEST_TIMER_MS } from "../common/waiting.ts";
import type { TurnEvent } from "../turn/events.ts";
import { dialectOf } from "../gateway/dialect.ts";
import type { Gateway } from "../gateway/gateway.ts";
import { type EventFrame, isRetryable } from "../gateway/link/frames.ts";
import { type Address, type Router, SETTLED_QUESTIONS } from "../gateway/router.ts";
import type { Conversation } from "../gateway/sessions/conversation.ts";
import { agentOfKey, keyInEvents, threadIdOfKey } from "../gateway/sessions/keys.ts";
import type { Sender } from "../gateway/sessions/sender.ts";
import { whereItRuns } from "../gateway/tools/gateway_disk.ts";
import { userRequestEventOf } from "../gateway/turns/approvals.ts";
import { PendingApprovals, type User } from "../gateway/turns/pending_approvals.ts";
import { sessionSignalOf, signalOf } from "../gateway/turns/signals.ts";
import { abort, readSnapshot } from "./calls.ts";
import {
  type Call,
  type Effect,
  type Fault,
  type Input,
  newThread,
  type Origin,
  type Outcome,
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
  graceMs: number;
  log(message: string): void;
}

/** Where one turn is shown. What `show` is given may repeat or overlap: the assembler sorts that out. */
export interface TurnListener extends User {
  show(event: TurnEvent): void;
  /** In a live thread: the gateway has been away too long to wait for, though the turn may yet go on. */
  giveUp(failure: Failure): void;
  end(outcome: Outcome): void;
}

export interface ThreadListener {
  /** It takes the turns that begin elsewhere too. */
  isLive: boolean;
  /** Another client has changed the session's options, title or history. */
  sessionChanged(): void;
  /** In a live thread: the session has been rewound, or may have been while the gateway was away. */
  rewound?(news: { isCertain: boolean }): void;
  /** `at` is when the turn began, by our own clock. */
  openTurn(turn: { id: string; origin: Origin; at: number }): TurnListener;
  notice(text: string): void;
  /** The folder that the user is in. */
  editorFolder: string;
}

interface OpenTurn {
  listener: TurnListener;
  approvals: PendingApprovals;
  ended: AbortController;
}

const unexpected = (error: unknown) => `claw-acp met an unexpected error: ${messageOf(error)}.`;

export class ThreadRunner {
  #state: ThreadState;
  readonly #inputs: Input[] = [];
  readonly #turns = new Map<string, OpenTurn>();
  readonly #senders = new Map<string, Sender>();
  readonly #watches = new Map<string, Disposable>();
  /** While there are turns, a silent line is noticed soon. */
  #hold: Disposable | undefined;
  #listening: Disposable | undefined;
  #timer: { at: number; id: ReturnType<typeof setTimeout> } | undefined;
  #idle: PromiseWithResolvers<void> | undefined;
  /** A listener has thrown, and the user has been told. */
  #hasFailed = false;
  /** The thread's time never runs backwards: it is ahead of the system's by as much as that has been set back. */
  #clock = { now: 0, lead: 0 };

  constructor(
    private readonly context: ThreadContext,
    private readonly conversation: Conversation,
    private readonly transcript: Transcript,
    private readonly listener: ThreadListener,
  ) {
    this.#state = newThread(this.#place(), context.graceMs, listener.isLive);
  }

  /** From now on, a live thread shows what happens in it elsewhere. */
  start(): void {
    const { exists, key } = this.conversation;
    const isEmpty = !exists && threadIdOfKey(key) !== undefined && this.#state.live?.cursor === undefined;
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

  /** Adds an own turn. Its listener hears the rest. */
  prompt(turnId: string, sender: Sender): void {
    // A listener that cannot be had fails the call, before there is a turn that nobody would hear the end of.
    this.#open(turnId, "own", Date.now());
    this.#senders.set(turnId, sender);
    this.#take({ type: "prompt", turnId });
  }

  /** Ends these turns at once, and stops their runs as soon as the gateway can be reached. */
  cancel(...origins: Origin[]): void {
    this.#take({ type: "cancel", turnIds: this.#idsOf(origins) });
  }

  /** Shows the thread's past, and follows its last turn if that is still running. */
  load(recorded: { turns: RecordedTurn[]; complete: boolean }, snapshot: Snapshot | undefined): void {
    this.#take({
      type: "load",
      recorded: recorded.turns,
      isComplete: recorded.complete,
      snapshot,
      place: this.#place(),
    });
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
        for (const effect of effects) this.#attempt(() => this.#perform(effect));
      }
    } finally {
      this.#inputs.length = 0;
      if (this.#state !== before) this.#syncTimerAndWatches();
    }
  }

  /** The state counts on every effect, a call above all, so a listener that throws must not keep back the rest. */
  #attempt(work: () => void): void {
    try {
      work();
    } catch (error) {
      this.context.log(`a thread's listener failed: ${messageOf(error)}`);
      if (this.#hasFailed) return;
      this.#hasFailed = true;
      const text = `${unexpected(error)} Some of this thread may be missing until you reopen it. Please report it.`;
      this.#attempt(() => this.listener.notice(text));
    }
  }

  #open(id: string, origin: Origin, at: number): void {
    const { gateway, log } = this.context;
    log(`turn ${id} opens as ${origin}`);
    const listener = this.listener.openTurn({ id, origin, at });
    const approvals = new PendingApprovals(gateway, listener, log, origin === "own");
    this.#turns.set(id, { listener, approvals, ended: new AbortController() });
  }

  #perform(effect: Effect): void {
    const turn = "turnId" in effect ? this.#turns.get(effect.turnId) : undefined;
    switch (effect.type) {
      case "open_turn":
        return turn ? undefined : this.#open(effect.turnId, effect.origin, effect.at - this.#clock.lead);
      case "show":
        return effect.events.forEach((event) => this.#attempt(() => turn?.listener.show(event)));
      case "end_turn":
        this.context.log(`turn ${effect.turnId} ends as ${JSON.stringify(effect.outcome)}`);
        this.#turns.delete(effect.turnId);
        this.#senders.delete(effect.turnId);
        turn?.ended.abort();
        turn?.approvals.close({ refuse: effect.outcome.isUnwanted === true && effect.outcome.isFinal });
        return turn?.listener.end(effect.outcome);
      case "give_up":
        this.context.log(`turn ${effect.turnId} is given up`);
        return turn?.listener.giveUp(effect.failure);
      case "refresh_session":
        return this.listener.sessionChanged();
      case "follow_rewind":
        return this.listener.rewound?.({ isCertain: true });
      case "notice":
        return this.listener.notice(effect.text);
      case "ask":
        return turn?.approvals.put(whereItRuns(effect.request, this.#state.place.roots));
      case "withdraw":
        return this.#turns.forEach(({ approvals }) => approvals.settled(effect.id));
      case "withdraw_all_but":
        return this.#turns.forEach(({ approvals }) => approvals.keepOnly(effect.ids));
      case "prepare":
        return void this.#prepare(effect, turn!.ended.signal).then(
          (reply) => this.#take(reply),
          (error) => this.#take({ type: "prepare_failed", turnId: effect.turnId, ...this.#faultOf(error) }),
        );
      default:
        return void this.#call(effect).then(
          (reply) => this.#take(reply),
          (error) => this.#take({ type: "call_failed", ...this.#faultOf(error) }),
        );
    }
  }

  async #prepare(
    { turnId, ahead, leavesAcpKey }: Effect & { type: "prepare" },
    signal: AbortSignal,
  ): Promise<Input> {
    const sender = this.#senders.get(turnId)!;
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
    const sender = "turnId" in call ? this.#senders.get(call.turnId) : undefined;
    const hello = await gateway.ready();
    if (call.type === "read_snapshot") await this.#subscribe({ toAll: call.afterGap || call.isLive });
    if (call.type === "abort") return { type: "aborted", stopped: await abort(gateway, key, call) };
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
    if (error instanceof Failure) return { failure: error };
    return { failure: new Failure("failed", unexpected(error), "Please report it.", { cause: error }) };
  }

  #place(): SessionPlace {
    const { hello } = this.context.gateway;
    const { key, root, seesFolder, sessionId } = this.conversation;
    const roots = { gateway: root, editor: this.listener.editorFolder, areApart: !seesFolder };
    return { key, keyInEvents: keyInEvents(key, hello), roots, sessionId, dialect: hello && dialectOf(hello) };
  }

  readonly #onFrame = (frame: EventFrame, runId: string | undefined, address: Address): void => {
    const { key, keyInEvents } = this.#state.place;
    // Under global scope, the main sessions of all agents go by one key.
    const isHere = address.sessionKey === keyInEvents;
    if (isHere && address.agentId && key !== keyInEvents && address.agentId !== agentOfKey(key)) return;
    const news = isHere && sessionSignalOf(frame, this.conversation.sessionId);
    if (news) return this.#take({ type: "session", signal: news });
    const signal = runId && signalOf(frame);
    if (runId && signal) return this.#take({ type: "signal", runId, signal });
    const request = userRequestEventOf(frame);
    if (request) {
      this.#take(request.is === "settled" ? { type: "request_settled", id: request.id } : { type: "request", request });
    }
  };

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
      onOnline: () => {
        this.#take({ type: "online" });
        if (this.#state.live?.isStarted) this.listener.rewound?.({ isCertain: false });
      },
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
      if (!this.#watches.has(topic)) this.#watches.set(topic, this.context.router.watch(topic, this.#onFrame));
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
