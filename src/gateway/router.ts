/** Hands each event to the turns that watch its run or its session. Text events come with their whole text. */
import * as z from "zod";
import { streamReader } from "../common/lenient.ts";
import { Backlog } from "./backlog.ts";
import type { Gateway } from "./gateway.ts";
import type { EventFrame } from "./link/frames.ts";
import { needsSessionApprovals } from "./turns/approvals.ts";
import { Repeats } from "./turns/repeats.ts";
import { WholeText } from "./turns/whole_text.ts";

const place = z.object({
  runId: z.string().nullish(),
  sessionKey: z.string().nullish(),
  agentId: z.string().nullish(),
});
const readAddress = streamReader(place.extend({ request: place.optional() }));
const stamped = z.object({ ts: z.number() });

export type Address = z.infer<typeof place>;
export type Watcher = (frame: EventFrame, runId: string | undefined, address: Address) => void;

/** The topic of the events that name neither a run nor a session. */
export const SETTLED_QUESTIONS = "question.resolved";

export class Router {
  readonly #watchers = new Map<string, Set<Watcher>>();
  /** Those of the present connection. */
  readonly #subscriptions = new Map<string, Promise<unknown>>();
  #text = new WholeText();
  #repeats = new Repeats();
  #backlog = new Backlog();

  constructor(private readonly gateway: Gateway) {
    gateway.listen({
      onEvent: (frame) => {
        if (!this.#repeats.isRepeat(frame)) this.#route(this.#text.restore(frame));
      },
      onOffline: () => {
        this.#subscriptions.clear();
        this.#text = new WholeText();
        this.#repeats = new Repeats();
        this.#backlog = new Backlog();
      },
    });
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
    if (this.#subscriptions.has(key)) return;
    this.#subscriptions.set(key, this.gateway.call("sessions.messages.subscribe", { key }).catch(() => {}));
  }

  #subscribed(method: string, params: object): Promise<unknown> {
    const name = method + JSON.stringify(params);
    const reply = this.#subscriptions.get(name) ?? this.gateway.call(method, params).catch((error) => {
      this.#subscriptions.delete(name);
      throw error;
    });
    this.#subscriptions.set(name, reply);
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
    const isChange = frame.event === "sessions.changed";
    if (this.#watchers.size === 0 && !isChange) return;
    const parsed = readAddress(frame.payload);
    const { runId, sessionKey, agentId } = parsed?.request ?? parsed ?? {};
    const watchers = this.#watchers.get(sessionKey ?? frame.event) ?? this.#watchers.get(runId ?? frame.event);
    for (const watcher of watchers ?? []) watcher(frame, runId ?? undefined, { sessionKey, agentId });
    if (!watchers && isChange) this.#dropGrowingBacklog(frame);
  }

  /** A new connection starts with none, and the turns catch up as after any other loss. */
  #dropGrowingBacklog({ payload }: EventFrame): void {
    const sentAt = stamped.safeParse(payload).data?.ts;
    if (sentAt === undefined || !this.#backlog.isGrowing(this.gateway.now - sentAt)) return;
    this.gateway.hangUp("the news of its other sessions outran the line");
  }
}
