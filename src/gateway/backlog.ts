/**
 * Tells when the news of other sessions outruns the line. The gateway cannot filter it, and all else waits behind it
 * for ever longer. A backlog that shrinks, as after a large reply or a sleep, is left alone. No I/O.
 * @module
 */
const LATE_MS = 15_000;
/** About 100 KB. */
const EVENTS_TO_JUDGE = 20;

export class Backlog {
  /** The latest events in a row that came late. */
  #late: { count: number; firstDelayMs: number } | undefined;

  /** Takes how long each such event of one connection was on its way. */
  isGrowing(delayMs: number): boolean {
    const late = this.#late = delayMs > LATE_MS ? this.#late ?? { count: 0, firstDelayMs: delayMs } : undefined;
    if (!late || ++late.count < EVENTS_TO_JUDGE) return false;
    this.#late = undefined;
    return delayMs > late.firstDelayMs;
  }
}
