/** Tells a run's event that comes twice. Later gateways send text as appends, which would then show twice. No I/O. */
import { sameJson } from "../../turn/events.ts";
import type { EventFrame } from "../link/frames.ts";

const seqOf = (payload: unknown): unknown => Object(payload).seq;

export class Repeats {
  #last: EventFrame | undefined;

  /** A run's `seq` alone does not tell, since different events share one. */
  isRepeat(frame: EventFrame): boolean {
    const last = this.#last;
    this.#last = frame;
    if (last?.event !== frame.event) return false;
    const seq = seqOf(frame.payload);
    return seq !== undefined && seqOf(last.payload) === seq && sameJson(last.payload, frame.payload);
  }
}
