/** Hands each event to the turns that watch its run or its session. The traffic of others costs two lookups. */
import * as z from "zod";
import type { Gateway } from "./gateway.ts";
import type { EventFrame } from "./link/frames.ts";

const place = z.object({ runId: z.string().nullish(), sessionKey: z.string().nullish() });
const address = place.extend({ request: place.optional() });

export type Watcher = (frame: EventFrame, runId: string | undefined) => void;

/** The topic of the events that name neither a run nor a session. */
export const SETTLED_QUESTIONS = "question.resolved";

export class Router {
  readonly #watchers = new Map<string, Set<Watcher>>();

  constructor(gateway: Gateway) {
    gateway.listen({ onEvent: (frame) => this.#route(frame) });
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
    if (this.#watchers.size === 0) return;
    const parsed = address.safeParse(frame.payload).data;
    const { runId, sessionKey } = parsed?.request ?? parsed ?? {};
    const watchers = this.#watchers.get(sessionKey ?? frame.event) ?? this.#watchers.get(runId ?? frame.event);
    for (const watcher of watchers ?? []) watcher(frame, runId ?? undefined);
  }
}
