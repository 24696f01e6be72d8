export interface LedgerLimits {
  /** How many threads keep their events. */
  threads: number;
  eventsPerThread: number;
  /** Of all events together. */
  bytes: number;
}

/** Those that a flag has named. */
export type GivenLimits = Partial<LedgerLimits>;

export const DEFAULT_LIMITS: LedgerLimits = { threads: 200, eventsPerThread: 5_000, bytes: 16 * 2 ** 20 };
