const FIRST_DELAY_MS = 200;
const LONGEST_DELAY_MS = 5_000;

/** The pause before the next try. `random`, in [0, 1), keeps many windows from all returning at one moment. */
export function backoffMs(failures: number, random: number, retryAfterMs = 0): number {
  const ceiling = Math.min(LONGEST_DELAY_MS, FIRST_DELAY_MS * 2 ** failures);
  return Math.max(retryAfterMs, ceiling * (1 + random) / 2);
}
