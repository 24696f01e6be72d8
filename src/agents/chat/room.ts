/**
 * Does one conversation's work with the gateway, one thing at a time, and tries again what fails. So a post is on
 * record before any answer to it is read, and a `/agent cancel` waits for one post at most.
 * @module
 */
import { messageOf } from "../../common/errors.ts";
import { backoffMs } from "../../gateway/link/backoff.ts";
import { isRetryable } from "../../gateway/link/frames.ts";
import { deliverNext } from "./delivery.ts";
import { hear } from "./hearing.ts";
import type { Parts } from "./parts.ts";
import { silence } from "./silence.ts";

const DUTIES = ["silence", "hear", "deliver"] as const;
export type Duty = typeof DUTIES[number];

export class Room {
  readonly #due = new Set<Duty>();
  /** The duties that wait for their time, which no news brings forward. */
  readonly #timers = new Map<Duty, ReturnType<typeof setTimeout>>();
  readonly #failures = new Map<Duty, { count: number; problem: string }>();
  #working: Promise<void> | undefined;
  #closed = false;

  constructor(private readonly parts: Parts, private readonly conversation: string) {}

  /** Why a duty is failing, if one is. */
  get problem(): string | undefined {
    return this.#failures.values().next().value?.problem;
  }

  wake(...duties: Duty[]): void {
    for (const duty of duties) if (!this.#timers.has(duty)) this.#due.add(duty);
    this.#working ??= this.#work();
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#timers.forEach((timer) => clearTimeout(timer));
    await this.#working;
  }

  async #work(): Promise<void> {
    await Promise.resolve();
    while (this.#due.size > 0 && !this.#closed) {
      for (const duty of DUTIES) if (!this.#closed && this.#due.delete(duty)) await this.#attempt(duty);
    }
    this.#working = undefined;
  }

  async #attempt(duty: Duty): Promise<void> {
    try {
      const againMs = await this.#do(duty);
      this.#failures.delete(duty);
      if (againMs === 0) this.#due.add(duty);
      else if (againMs) this.#postpone(duty, againMs);
    } catch (error) {
      const [failures, problem] = [this.#failures.get(duty)?.count ?? 0, messageOf(error)];
      this.#failures.set(duty, { count: failures + 1, problem });
      if (!isRetryable(error)) this.parts.log(`cannot ${duty} ${this.conversation}: ${problem}`);
      this.#postpone(duty, backoffMs(failures, Math.random()));
    }
  }

  async #do(duty: Duty): Promise<number | void> {
    const { parts, conversation } = this;
    if (duty === "deliver") return await deliverNext(parts, conversation);
    if (duty === "hear") return await hear(parts, conversation);
    if (parts.plane.store.bindingAt(conversation)) await silence(parts, conversation);
  }

  #postpone(duty: Duty, ms: number): void {
    if (this.#closed) return;
    this.#due.delete(duty);
    const timer = setTimeout(() => {
      this.#timers.delete(duty);
      this.wake(duty);
    }, ms);
    this.#timers.set(duty, timer);
  }
}
