/** Hands each event to the turns that watch its run or its session. */
import * as z from "zod";
import { lenient } from "../common/lenient.ts";
import { Backlog } from "./backlog.ts";
import type { Gateway } from "./gateway.ts";
import type { EventFrame } from "./link/frames.ts";
import { needsSessionApprovals } from "./turns/approvals.ts";
import { Repeats } from "./turns/repeats.ts";
import { type Address, address, type TextSignal } from "./turns/signals.ts";
import { WholeText } from "./turns/whole_text.ts";

/** An approval has its address inside its request. */
const addressed = address.extend({ request: lenient(address) }).transform(({ request, ...own }) => request ?? own);
const stamped = z.object({ ts: z.number() });

export interface Watcher {
  onText(signal: TextSignal, address: Address): void;
  /** Takes all other events. */
  onEvent(frame: EventFrame, address: Address): void;
}

/** What the router knows of one connection. */
const newConnection = () => ({
  subscriptions: new Map<string, Promise<unknown>>(),
  repeats: new Repeats(),
  text: new WholeText(),
  backlog: new Backlog(),
});

/** The topic of the events that name neither a run nor a session. */
export const SETTLED_QUESTIONS = "question.resolved";

export class Router {
  readonly #watchers = new Map<string, Set<Watcher>>();
  #connection = newConnection();

  constructor(private readonly gateway: Gateway) {
    gateway.listen({ onEvent: (frame) => this.#route(frame), onOffline: () => this.#connection = newConnection() });
  }

  /** Brings a session's rows as they are stored, and the events of its runs that came from a chat or go to one. */
  async subscribe(key: string): Promise<void> {
    const includeApprovals = needsSessionApprovals(await this.gateway.ready()) || undefined;
    await this.#subscribed("sessions.messages.subscribe", { key, includeApprovals });
  }

  /** Brings the tool events of runs that this connection did not begin, and the changes of every session. */
  async subscribeToAll(): Promise<void> {
    await this.#subscribed("sessions.subscribe", {});
  }

  /** Brings the events of a session's runs, if it can. It is tried once on each connection. */
  subscribeToRuns(key: string): void {
    const { subscriptions } = this.#connection;
    if (subscriptions.has(key)) return;
    subscriptions.set(key, this.gateway.call("sessions.messages.subscribe", { key }).catch(() => {}));
  }

  #subscribed(method: string, params: object): Promise<unknown> {
    const { subscriptions } = this.#connection;
    const name = method + JSON.stringify(params);
    const reply = subscriptions.get(name) ?? this.gateway.call(method, params).catch((error) => {
      subscriptions.delete(name);
      throw error;
    });
    subscriptions.set(name, reply);
    return reply;
  }

  /** `topic` is a run id or a session key. */
  watch(topic: string, watcher: Watcher): Disposable {
    const watchers = this.#watchers.get(topic) ?? new Set();
    this.#watchers.set(topic, watchers.add(watcher));
    return {
      [Symbol.dispose]: () => {
        if (watchers.delete(watcher) && watchers.size === 0) this.#watchers.delete(topic);
      },
    };
  }

  #route(frame: EventFrame): void {
    if (this.#connection.repeats.isRepeat(frame)) return;
    const text = this.#connection.text.read(frame);
    if (text) return this.#watchersOf(frame, text.address)?.forEach((each) => each.onText(text.signal, text.address));
    const address = this.#watchers.size > 0 && addressed.safeParse(frame.payload).data || {};
    const watchers = this.#watchersOf(frame, address);
    watchers?.forEach((each) => each.onEvent(frame, address));
    if (!watchers && frame.event === "sessions.changed") this.#dropGrowingBacklog(frame);
  }

  #watchersOf({ event }: EventFrame, { sessionKey = event, runId = event }: Address): Set<Watcher> | undefined {
    return this.#watchers.get(sessionKey) ?? this.#watchers.get(runId);
  }

  /** A new connection starts with none, and the turns catch up as after any other loss. */
  #dropGrowingBacklog({ payload }: EventFrame): void {
    const sentAt = stamped.safeParse(payload).data?.ts;
    if (sentAt === undefined || !this.#connection.backlog.isGrowing(this.gateway.now - sentAt)) return;
    this.gateway.hangUp("the news of its other sessions outran the line");
  }
}
