/** One process of the bridge with one open thread: the real core, wired as `Session` wires it, to a list as its ledger. */
import { Rewinds } from "../../src/bridge/rewinds.ts";
import { pause } from "../../src/common/waiting.ts";
import { Gateway } from "../../src/gateway/gateway.ts";
import { isRetryable } from "../../src/gateway/link/frames.ts";
import { Router } from "../../src/gateway/router.ts";
import { Catalog } from "../../src/gateway/sessions/catalog.ts";
import { Conversation } from "../../src/gateway/sessions/conversation.ts";
import { Sender } from "../../src/gateway/sessions/sender.ts";
import { ThreadRunner, type TurnListener } from "../../src/thread/runner.ts";
import type { Origin, Outcome, RecordedTurn } from "../../src/thread/state.ts";
import type { step } from "../../src/thread/step.ts";
import { Assembler } from "../../src/turn/assembler.ts";
import { isEnding, type TurnEvent } from "../../src/turn/events.ts";
import { joinAll } from "../../src/turn/join.ts";
import type { ModelGateway } from "./model_gateway.ts";

/** What the editor was given of one turn. */
export interface View {
  id: string;
  origin: Origin;
  events: TurnEvent[];
  outcomes: Outcome[];
  approvals: string[];
}

export interface BridgeOptions {
  graceMs: number;
  isLive: boolean;
  step?: typeof step;
}

const FOLDER = "/project";
const ignore = () => {};

export class Bridge {
  readonly views: View[] = [];
  /** The same, in the order in which they first showed something. */
  readonly shown: View[] = [];
  readonly notices: string[] = [];
  isKilled = false;
  isStarted = false;
  readonly #unstoredSteers = new Map<string, TurnEvent>();
  readonly #gateway: Gateway;
  readonly #catalog: Catalog;
  readonly #conversation: Conversation;
  readonly #runner: ThreadRunner;

  constructor(
    private readonly model: ModelGateway,
    readonly ledger: RecordedTurn[],
    { graceMs, isLive, step }: BridgeOptions,
  ) {
    const gateway = this.#gateway = new Gateway(model.network.connect, ignore);
    this.#catalog = new Catalog(gateway);
    this.#conversation = new Conversation(gateway, {
      key: model.key,
      agent: undefined,
      row: undefined,
      findAgent: () => Promise.resolve({ id: "main", workspace: FOLDER }),
      folder: FOLDER,
      notice: ignore,
    });
    const context = { gateway, router: new Router(gateway), graceMs, log: ignore };
    this.#runner = new ThreadRunner(context, this.#conversation, {
      isLive,
      sessionChanged: ignore,
      openTurn: (turn) => this.#listenerOf(turn),
      notice: (text) => this.notices.push(text),
      editorFolder: FOLDER,
    }, step);
  }

  get openViews(): View[] {
    return this.views.filter(({ outcomes }) => outcomes.length === 0);
  }

  async load({ isOffline = false } = {}): Promise<void> {
    const read = () => this.#conversation.learn().then(() => this.#runner.readHistory());
    const snapshot = isOffline ? undefined : await read().catch((error) => {
      if (!isRetryable(error)) throw error;
      return undefined;
    });
    if (this.isKilled) return;
    this.#runner.load({ turns: structuredClone(this.ledger), complete: true }, snapshot);
  }

  start(): void {
    if (this.isKilled) return;
    this.isStarted = true;
    this.#runner.start();
  }

  prompt(id: string, message: string, { steers = false } = {}): void {
    const start: TurnEvent = { type: "turn_started", prompt: [{ type: "text", text: message }] };
    // A steer is stored only once it shows something of its own.
    if (steers) this.#unstoredSteers.set(id, start);
    else this.ledger.push({ id, at: Date.now(), events: [start] });
    const command = message.startsWith("/") ? { name: "think", message } : undefined;
    const prompt = { message, attachments: [], isCommand: false, command, steers };
    const hooks = {
      notice: ignore,
      onSend: ignore,
      onSent: ignore,
      cannotWait: () => false,
    };
    const context = { gateway: this.#gateway, catalog: this.#catalog };
    this.#runner.prompt(id, new Sender(context, this.#conversation, prompt, hooks));
  }

  /** Gives the ids of the turns that it took. */
  async rewind(count: number): Promise<string[]> {
    const { ledger } = this;
    const store = {
      read: () => ({ turns: ledger }),
      deleteTurns: (_thread, ids) => ledger.splice(0, Infinity, ...ledger.filter(({ id }) => !ids.includes(id))),
    };
    const rewinds = new Rewinds({ gateway: this.#gateway, ledger: store, log: ignore }, {
      conversation: this.#conversation,
      cursors: { keepOnly: ignore },
      isRunning: () => this.openViews.length > 0,
    });
    return (await rewinds.rewind(count)).map(({ id }) => id);
  }

  cancel(): void {
    this.#runner.cancel("own", "reloaded");
  }

  kill(): void {
    this.isKilled = true;
    this.#gateway.close();
    this.#runner.close();
  }

  #listenerOf({ id, origin, at }: { id: string; origin: Origin; at: number }): TurnListener {
    const { ledger, model: { dice, observer } } = this;
    const view: View = { id, origin, events: [], outcomes: [], approvals: [] };
    const assembler = new Assembler();
    const recorded = () => ledger.find((turn) => turn.id === id);
    this.views.push(view);
    const show = (event: TurnEvent, isStored: boolean) => {
      if (this.isKilled) return;
      const fresh = assembler.push(event);
      for (const each of fresh) observer.trace("shown", id, each);
      const lasting = fresh.filter(({ type }) => type !== "status");
      if (view.events.length === 0 && lasting.length > 0) this.shown.push(view);
      view.events.push(...lasting);
      if (origin !== "own" || !isStored || lasting.length === 0) return;
      if (!recorded() && !isEnding(event)) ledger.push({ id, at: Date.now(), events: [this.#unstoredSteers.get(id)] });
      recorded()?.events.push(...lasting);
    };
    return {
      show: (event) => show(event, true),
      giveUp: (failure) => observer.trace("given up", id, failure.message),
      end: (outcome) => {
        if (this.isKilled) return;
        view.outcomes.push(outcome);
        if (origin !== "own" && view.events.length === 0) return;
        show(outcome.ending, outcome.isFinal);
        if (origin === "own" || !outcome.isFinal || recorded()?.events.some(isEnding)) return;
        if (recorded()) recorded().events = joinAll(view.events);
        else {ledger.splice(ledger.findLastIndex((turn) => turn.at <= at) + 1, 0, {
            id,
            at,
            events: joinAll(view.events),
          });}
      },
      approve: async (approval, signal) => {
        view.approvals.push(approval.id);
        await pause(dice.between(0, 3_000), signal);
        return dice.chance(0.8) ? "allow-once" : "deny";
      },
      answer: () => Promise.resolve(undefined),
    };
  }
}
