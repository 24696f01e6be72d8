import { FAULT_KINDS, type FaultKind } from "./faults.ts";
import type { Report } from "./lent_calls.ts";
import type { Author } from "./plan.ts";

/** What really happened on one gateway. */
export class Tally {
  /** Those that were played to their end without a flaw. */
  turns = 0;
  transcripts = 0;
  offlineLoads = 0;
  steers = 0;
  /** Runs that the gateway itself failed, and said so. */
  refused = 0;
  rewinds = 0;
  /** How many of the turns were in such a thread. */
  readonly threads = { far: 0, later: 0, lending: 0 };
  /** By what the model was told. A cancelled turn has calls that it never made or heard of again. */
  readonly lentCalls: Record<Report, number> = { "done": 0, "not done": 0, "in doubt": 0 };
  /** Grows as a restart begins and as it ends, so it is odd during one. */
  restartEdges = 0;
  readonly authors: Record<Author, number> = { desk: 0, laptop: 0, phone: 0 };
  readonly faults = Object.fromEntries(FAULT_KINDS.map((kind) => [kind, 0])) as Record<FaultKind, number>;
  readonly flaws: string[] = [];

  get restarts(): number {
    return Math.floor(this.restartEdges / 2);
  }

  toString(): string {
    const { cut, stall, silence, repeat, suspend, cancel, kill } = this.faults;
    const { threads: { far, later, lending }, lentCalls } = this;
    return [
      `${this.turns} turns, ${this.transcripts} transcripts checked, ${this.flaws.length} flaws`,
      `${this.authors.phone} turns from a phone, ${this.authors.laptop} from a second window, ${this.steers} steers, ` +
      `${this.rewinds} rewinds, ${this.restarts} restarts of the gateway, ${this.refused} runs failed by it`,
      `${far} turns on a far line, ${later} on the later wire, ${lending} with a lent project, whose calls were: ` +
      Object.entries(lentCalls).map(([report, count]) => `${count} ${report}`).join(", "),
      `${cut} cuts, ${stall} stalls, ${silence} silences, ${repeat} repeated frames, ${suspend} suspensions, ` +
      `${cancel} cancels, ${kill} SIGKILLs, ${this.offlineLoads} loads in an outage`,
    ].join("\n  ");
  }
}
