/** Runs one thread's state machine. It owns the state, the timer and the way to the gateway, and decides nothing. */
import { Failure, messageOf } from "../../common/errors.ts";
import { LONGEST_TIMER_MS } from "../../common/waiting.ts";
import type { TurnEvent } from "../../turn/events.ts";
import { dialectOf } from "../dialect.ts";
import type { Gateway } from "../gateway.ts";
import { type EventFrame, isRetryable } from "../link/frames.ts";
import { type Router, SETTLED_QUESTIONS } from "../router.ts";
import type { Conversation } from "../sessions/conversation.ts";
import { keyInEvents } from "../sessions/keys.ts";
import type { Sender } from "../sessions/sender.ts";
import { userRequestEventOf } from "../turns/approvals.ts";
import { readLatestRows } from "../turns/history.ts";
import { PendingApprovals, type User } from "../turns/pending_approvals.ts";
import { signalOf } from "../turns/signals.ts";
import { abort, EMPTY_SNAPSHOT, readSnapshot } from "./calls.ts";
import {
  type Call,
  type Effect,
  type Fault,
  type Input,
  newThread,
  type Origin,
  type Outcome,
  type Place,
  type RecordedTurn,
  type Snapshot,
  type Thread,
} from "./state.ts";
import { nextTickAt, step } from "./step.ts";

export interface ThreadContext {
  gateway: Gateway;
  router: Router;
  graceMs: number;
  log(message: string): void;
}

/** Where one turn is shown. What `show` is given may repeat or overlap: the assembler sorts that out. */
export interface TurnListener extends User {
  show(event: TurnEvent): void;
  end(outcome: Outcome): void;
}

export interface ThreadListener {
  /** `at` is when the turn began, by our own clock. */
  openTurn(turn: { id: string; origin: Origin; at: number }): TurnListener;
  notice(text: string): void;
  /** The folder that the user is in, and whether the turn that is about to be sent runs its commands there. */
  editorFolder(): { path: string; runsCommands: boolean };
}

interface OpenTurn {
  listener: TurnListener;
  approvals: PendingApprovals;
  ended: AbortController;
}

export class ThreadRunner {
  #state: Thread;
  readonly #inputs: Input[] = [];
  readonly #turns = new Map<string, OpenTurn>();
  readonly #senders = new Map<string, Sender>();
  readonly #watches = new Map<string, Disposable>();
  /** While there are turns: the watch for a silent line, and the news of the connection. */
  #attention: DisposableStack | undefined;
  #timer: { at: number; id: ReturnType<typeof setTimeout> } | undefined;
  #idle: PromiseWithResolvers<void> | undefined;

  constructor(
    private readonly context: ThreadContext,
    private readonly conversation: Conversation,
    private readonly listener: ThreadListener,
  ) {
    this.#state = newThread(this.#place(), context.graceMs);
  }

  /** Adds an own turn. Its listener hears the rest. */
  prompt(turnId: string, sender: Sender): void {
    this.#senders.set(turnId, sender);
    this.#take({ type: "prompt", turnId });
  }

  /** Ends these turns at once, and stops their runs as soon as the gateway can be reached. */
  cancel(...origins: Origin[]): void {
    this.#take({ type: "cancel", turnIds: this.#idsOf(origins) });
  }

  /** Reads all that `load` needs, so that a load which fails has shown nothing. */
  readHistory(): Promise<Snapshot> {
    const { key, exists } = this.conversation;
    const everything = { from: undefined, afterGap: false, unlessStreaming: [], subagents: [] };
    return exists ? readSnapshot(this.context.gateway, key, everything) : Promise.resolve(EMPTY_SNAPSHOT);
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
    this.#take({ type: "leave", turnIds: this.#state.turns.map(({ id }) => id) });
    return promise;
  }

  #idsOf(origins: Origin[]): string[] {
    return this.#state.turns.filter(({ origin }) => origins.includes(origin)).map(({ id }) => id);
  }

  /** An input that a listener gives in the midst of a step waits until that step's effects are done. */
  #take(input: Input): void {
    if (this.#inputs.push(input) > 1) return;
    try {
      for (const next of this.#inputs) {
        const [state, effects] = step(this.#state, next, Date.now());
        this.#state = state;
        for (const effect of effects) this.#perform(effect);
      }
    } finally {
      this.#inputs.length = 0;
      this.#attend();
    }
  }

  #perform(effect: Effect): void {
    const turn = "turnId" in effect ? this.#turns.get(effect.turnId) : undefined;
    switch (effect.type) {
      case "open_turn": {
        const listener = this.listener.openTurn({ id: effect.turnId, origin: effect.origin, at: effect.at });
        const approvals = new PendingApprovals(this.context.gateway, listener, this.context.log);
        return void this.#turns.set(effect.turnId, { listener, approvals, ended: new AbortController() });
      }
      case "show":
        return effect.events.forEach((event) => turn?.listener.show(event));
      case "end_turn":
        this.#turns.delete(effect.turnId);
        this.#senders.delete(effect.turnId);
        turn?.ended.abort();
        turn?.approvals.close({ refuse: effect.outcome.isUnwanted === true && effect.outcome.isFinal });
        return turn?.listener.end(effect.outcome);
      case "notice":
        return this.listener.notice(effect.text);
      case "ask":
        return turn?.approvals.put(effect.request);
      case "withdraw":
        return this.#turns.forEach(({ approvals }) => approvals.settled(effect.id));
      case "withdraw_all_but":
        return this.#turns.forEach(({ approvals }) => approvals.keepOnly(effect.ids));
      case "prepare":
        return void this.#prepare(effect, turn!.ended.signal).then(
          (isReady) => this.#take({ type: "prepared", turnId: effect.turnId, isReady, place: this.#place() }),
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
    { turnId, waitsFor, leavesAcpKey }: Effect & { type: "prepare" },
    signal: AbortSignal,
  ): Promise<boolean> {
    const sender = this.#senders.get(turnId)!;
    await this.context.gateway.ready();
    if (waitsFor === "turn") return false;
    if (leavesAcpKey) await this.conversation.leaveAcpKey();
    return await sender.prepare({ followsRun: waitsFor === "run" }, signal);
  }

  async #call(call: Call): Promise<Input> {
    const { gateway } = this.context;
    const { key } = this.conversation;
    const sender = "turnId" in call ? this.#senders.get(call.turnId) : undefined;
    const hello = await gateway.ready();
    if (call.type === "abort") return { type: "aborted", wasRunning: await abort(gateway, key, call) };
    const reply: Input = call.type === "send"
      ? { type: "sent", answer: await sender!.send(call.runId) }
      : call.type === "read_words"
      ? { type: "words", rows: await readLatestRows(gateway, key) }
      : { type: "snapshot", snapshot: await readSnapshot(gateway, key, call), place: this.#place() };
    // The parts of the reply came over two connections, and events were missed between them.
    if (gateway.hello !== hello) throw new Failure("unreachable", "The connection to the gateway was lost.");
    return reply;
  }

  #faultOf(error: unknown): Fault {
    if (isRetryable(error)) return { failure: error, retryInMs: this.context.gateway.retryDelayAfter(error) };
    if (error instanceof Failure) return { failure: error };
    const reason = `claw-acp met an unexpected error: ${messageOf(error)}.`;
    return { failure: new Failure("failed", reason, "Please report it.", { cause: error }) };
  }

  #place(): Place {
    const { hello } = this.context.gateway;
    const { key, root } = this.conversation;
    const { path, runsCommands } = this.listener.editorFolder();
    const roots = { gateway: root, editor: path, editorRunsCommands: runsCommands };
    return { key, keyInEvents: keyInEvents(key, hello), roots, dialect: hello && dialectOf(hello) };
  }

  readonly #onFrame = (frame: EventFrame, runId: string | undefined): void => {
    const signal = runId && signalOf(frame);
    if (runId && signal) return this.#take({ type: "signal", runId, signal });
    const request = userRequestEventOf(frame);
    if (request) {
      this.#take(request.is === "settled" ? { type: "request_settled", id: request.id } : { type: "request", request });
    }
  };

  /** Keeps the timer and the watches in step with the state. */
  #attend(): void {
    const { turns, place } = this.#state;
    const { gateway, router } = this.context;
    this.#setTimer(nextTickAt(this.#state));
    if (turns.length === 0) {
      this.#attention?.dispose();
      this.#attention = undefined;
      this.#watches.clear();
      return this.#idle?.resolve();
    }
    const attention = this.#attention ??= this.#listenToConnection(gateway);
    const watch = (topic: string) => {
      if (!this.#watches.has(topic)) this.#watches.set(topic, attention.use(router.watch(topic, this.#onFrame)));
    };
    watch(place.keyInEvents);
    watch(SETTLED_QUESTIONS);
    for (const { runId, reading } of turns) {
      watch(runId);
      for (const { sessionKey } of reading.subagents) watch(sessionKey);
    }
  }

  #listenToConnection(gateway: Gateway): DisposableStack {
    const attention = new DisposableStack();
    attention.use(gateway.hold());
    attention.use(gateway.listen({
      onOnline: () => this.#take({ type: "online" }),
      onOffline: (failure) => this.#take({ type: "offline", ...this.#faultOf(failure) }),
    }));
    return attention;
  }

  /** Each chunk moves the next tick further off. A timer that fires early costs less than setting one for each. */
  #setTimer(at: number): void {
    if (this.#timer && this.#timer.at <= at && at < Infinity) return;
    clearTimeout(this.#timer?.id);
    const tick = () => {
      this.#timer = undefined;
      this.#take({ type: "tick" });
    };
    this.#timer = at < Infinity ? { at, id: setTimeout(tick, Math.min(at - Date.now(), LONGEST_TIMER_MS)) } : undefined;
  }
}
