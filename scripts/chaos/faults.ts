/** What goes wrong in a turn, and when. No I/O. */
import type { Dice } from "../../harness/dice.ts";

/** A `stall` ends by itself. A `silence` lasts until the bridge has given the line up, which takes it some 15 s. */
export const FAULT_KINDS = ["cut", "stall", "silence", "repeat", "suspend", "cancel", "kill"] as const;

export type FaultKind = typeof FAULT_KINDS[number];

export interface Fault {
  kind: FaultKind;
  /** It strikes `delayMs` after this many of the thread's frames have passed, counted from the prompt. */
  frame: number;
  delayMs: number;
  lastsMs: number;
}

const ODDS: Record<FaultKind, number> = {
  cut: 0.6,
  stall: 0.3,
  silence: 0.015,
  repeat: 0.4,
  suspend: 0.15,
  cancel: 0.2,
  kill: 0.2,
};
/** No frames pass in an outage, so a fault within one has to be timed from the fault that began it. */
const ODDS_OF_PILING_ON = 0.35;

export function faultsOf(frames: number, kinds: readonly FaultKind[], dice: Dice): Fault[] {
  const drawn = [...kinds, "cut" as const].filter((kind) => dice.chance(ODDS[kind]));
  const faults: Fault[] = [];
  for (const kind of drawn) {
    if (kind === "kill" && drawn.includes("cancel")) continue;
    const earlier = faults.length > 0 && dice.chance(ODDS_OF_PILING_ON) ? dice.pick(faults) : undefined;
    faults.push({
      kind,
      frame: earlier?.frame ?? dice.between(1, frames),
      delayMs: earlier ? earlier.delayMs + dice.between(1, earlier.lastsMs + 200) : 0,
      lastsMs: dice.pick([1, 30, 200, 800]),
    });
  }
  return faults;
}
