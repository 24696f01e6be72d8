/** A longer timer fires at once. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Resolves after `ms`, or at once when `signal` aborts. */
export function pause(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const end = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, signal?.aborted ? 0 : ms);
    signal?.addEventListener("abort", end);
  });
}

/** Waits for `work` to settle, but no longer than `longestMs`. The work itself goes on. */
export function within(longestMs: number, work: Promise<unknown>): Promise<void> {
  const settled = new AbortController();
  Promise.allSettled([work]).then(() => settled.abort());
  return pause(longestMs, settled.signal);
}

/** Does work one piece at a time, in the order given. A piece that fails holds up no later one. */
export class Sequence {
  #last: Promise<unknown> = Promise.resolve();

  run<Result>(work: () => Result | Promise<Result>): Promise<Result> {
    const result = this.#last.then(work);
    this.#last = result.catch(() => {});
    return result;
  }
}

const FIRST_DELAY_MS = 200;
const LONGEST_DELAY_MS = 5_000;

/** The pause before the next try. `random`, in [0, 1), keeps many windows from all returning at one moment. */
export function backoffMs(failures: number, random: number, retryAfterMs = 0): number {
  const ceiling = Math.min(LONGEST_DELAY_MS, FIRST_DELAY_MS * 2 ** failures);
  return Math.max(retryAfterMs, ceiling * (1 + random) / 2);
}
