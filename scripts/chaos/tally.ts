import { FAULT_KINDS, type FaultKind } from "./faults.ts";

/** What really happened on one gateway. */
export class Tally {
  /** Those that were played to their end without a flaw. */
  turns = 0;
  transcripts = 0;
  offlineLoads = 0;
  readonly faults = Object.fromEntries(FAULT_KINDS.map((kind) => [kind, 0])) as Record<FaultKind, number>;
  readonly flaws: string[] = [];

  toString(): string {
    const { cut, stall, silence, repeat, cancel, kill } = this.faults;
    return `${this.turns} turns, ${this.transcripts} transcripts checked, ${this.flaws.length} flaws\n` +
      `  ${cut} cuts, ${stall} stalls, ${silence} silences, ${repeat} repeated frames, ${cancel} cancels, ` +
      `${kill} SIGKILLs, ${this.offlineLoads} loads in an outage`;
  }
}
