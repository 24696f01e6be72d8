import { FAULT_KINDS, type FaultKind } from "./faults.ts";
import type { Author } from "./plan.ts";

/** What really happened on one gateway. */
export class Tally {
  /** Those that were played to their end without a flaw. */
  turns = 0;
  transcripts = 0;
  offlineLoads = 0;
  restarts = 0;
  steers = 0;
  /** Runs that the gateway itself failed, and said so. */
  refused = 0;
  rewinds = 0;
  readonly authors: Record<Author, number> = { desk: 0, laptop: 0, phone: 0 };
  readonly faults = Object.fromEntries(FAULT_KINDS.map((kind) => [kind, 0])) as Record<FaultKind, number>;
  readonly flaws: string[] = [];

  toString(): string {
    const { cut, stall, silence, repeat, suspend, cancel, kill } = this.faults;
    return [
      `${this.turns} turns, ${this.transcripts} transcripts checked, ${this.flaws.length} flaws`,
      `${this.authors.phone} turns from a phone, ${this.authors.laptop} from a second window, ${this.steers} steers, ` +
      `${this.rewinds} rewinds, ${this.restarts} restarts of the gateway, ${this.refused} runs failed by it`,
      `${cut} cuts, ${stall} stalls, ${silence} silences, ${repeat} repeated frames, ${suspend} suspensions, ` +
      `${cancel} cancels, ${kill} SIGKILLs, ${this.offlineLoads} loads in an outage`,
    ].join("\n  ");
  }
}
