import { setTimeout as delay } from "node:timers/promises";

type Falsy = false | 0 | "" | null | undefined;
export type Predicate<Value> = () => Value | Falsy | Promise<Value | Falsy>;

export interface UntilOptions {
  /** Names the condition in the failure. The default is the predicate's source. */
  what?: string;
  timeoutMs?: number;
  intervalMs?: number;
}

/** Returns the predicate's first truthy value. Fails at the deadline, or as soon as the predicate throws. */
export async function until<Value>(predicate: Predicate<Value>, options: UntilOptions = {}): Promise<Value> {
  const { what = String(predicate), timeoutMs = 60_000, intervalMs = 5 } = options;
  const deadline = performance.now() + timeoutMs;
  while (true) {
    const value = await predicate();
    if (value) return value;
    if (performance.now() > deadline) throw new Error(`Waited ${timeoutMs} ms for ${what}`);
    await delay(intervalMs);
  }
}
