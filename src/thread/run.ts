/**
 * The runs of one turn: the first, and any that retries it, resumes it or answers its subagents. No I/O.
 *
 * A run belongs to the turn that has it here. One that no turn has is unknown, and is neither shown nor aborted.
 * @module
 */
import type { Ending } from "../turn/events.ts";

export type Run =
  /** It has a prompt, and has given no sign of the model. */
  | { is: "sent" }
  /** It ended so, with nothing to say. Its prompt may have been queued, to go on under another id. */
  | { is: "empty"; ending: Ending }
  /** It has sent no event since the last gap. */
  | { is: "unseen" }
  /** Its events are coming, so its ending will too. */
  | { is: "streaming" }
  | { is: "ended"; ending: Ending };

/** A value: each change gives another. */
export class Runs {
  constructor(private readonly byId: ReadonlyMap<string, Run> = new Map()) {}

  get ids(): string[] {
    return [...this.byId.keys()];
  }

  get liveIds(): string[] {
    return this.ids.filter((id) => this.isLive(id));
  }

  /** How the latest run ended. */
  get ending(): Ending | undefined {
    const latest = this.#latest;
    return latest && "ending" in latest ? latest.ending : undefined;
  }

  get isEmpty(): boolean {
    return this.#latest?.is === "empty";
  }

  get hasReachedModel(): boolean {
    return this.#latest?.is !== "sent" && !this.isEmpty;
  }

  get isStreaming(): boolean {
    return this.byId.values().some(({ is }) => is === "streaming");
  }

  has(id: string): boolean {
    return this.byId.has(id);
  }

  isLive(id: string): boolean {
    const run = this.byId.get(id);
    return run !== undefined && !("ending" in run);
  }

  sent(id: string): Runs {
    return this.#with(id, { is: "sent" });
  }

  adopted(id: string): Runs {
    return this.#with(id, { is: "unseen" });
  }

  /** It has sent an event. Unless that `isFollowed`, it only shows that the run is at work. */
  active(id: string, { isFollowed }: { isFollowed: boolean }): Runs {
    if (this.byId.get(id)?.is === "streaming") return this;
    return this.#with(id, { is: isFollowed ? "streaming" : "unseen" });
  }

  ended(id: string, ending: Ending, text = ""): Runs {
    const isEmpty = this.byId.get(id)?.is === "sent" && ending.type === "turn_completed" && text === "";
    return this.#with(id, { is: isEmpty ? "empty" : "ended", ending });
  }

  afterGap(): Runs {
    return new Runs(new Map([...this.byId].map(([id, run]) => [id, run.is === "streaming" ? { is: "unseen" } : run])));
  }

  without(isOfOther: (id: string) => boolean): Runs {
    return new Runs(new Map([...this.byId].filter(([id]) => !isOfOther(id))));
  }

  get #latest(): Run | undefined {
    return [...this.byId.values()].at(-1);
  }

  #with(id: string, run: Run): Runs {
    return new Runs(new Map(this.byId).set(id, run));
  }
}
