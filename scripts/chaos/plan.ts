/** Draws from a seed what each thread of a chaos run is to go through. No I/O. */
import { Dice } from "../../harness/dice.ts";
import { type Fault, FAULT_KINDS, type FaultKind, faultsOf } from "./faults.ts";
import type { TestGateway } from "./test_gateway.ts";
import { plainTurn, type Turn } from "./turns.ts";

/** The faults strike the desk. The laptop is a second window, with a ledger of its own. */
export type Author = "desk" | "laptop" | "phone";

export interface TurnPlan {
  turn: Turn;
  author: Author;
  faults: Fault[];
  /** Sent as a correction once the answer has begun. */
  steer?: Turn;
  /** Who takes the turn back afterwards. */
  rewoundBy?: "desk" | "laptop";
}

export interface ThreadPlan {
  number: number;
  drawsTerminals: boolean;
  /** The thread is a chat's conversation, and its first turn comes from there. */
  isChat: boolean;
  hasLaptop: boolean;
  turns: TurnPlan[];
}

export interface PlanOptions {
  seed: number;
  turns: number;
  kinds?: readonly FaultKind[];
}

const ODDS = { chat: 0.4, laptop: 0.7, phoneTurn: 0.35, laptopTurn: 0.3, steer: 0.15, rewind: 0.08 };

export function plansOf(gateway: TestGateway, { seed, turns, kinds = FAULT_KINDS }: PlanOptions): ThreadPlan[] {
  const { turnsPerThread } = gateway;
  const isShared = gateway.phone !== undefined;
  const allDice = new Dice(seed);
  return Array.from({ length: Math.ceil(turns / turnsPerThread) }, (_, before) => {
    const [number, dice] = [before + 1, allDice.split()];
    const may = (what: keyof typeof ODDS) => isShared && dice.chance(ODDS[what]);
    const [isChat, hasLaptop] = [may("chat"), may("laptop")];

    function turnPlan(index: number): TurnPlan {
      const label = `T${number}.${index + 1}`;
      const isFromPhone = isChat && (index === 0 || may("phoneTurn"));
      const author = isFromPhone ? "phone" : hasLaptop && may("laptopTurn") ? "laptop" : "desk";
      // A correction at a tool call would change what the model goes on to say.
      const steer = author === "desk" && may("steer") ? plainTurn(`${label}s`, dice) : undefined;
      const turn = steer ? plainTurn(label, dice) : gateway.turn(label, dice, { isFromPhone });
      const spared = steer ? ["cancel", "kill"] : author === "desk" ? [] : ["cancel"];
      const faults = faultsOf(turn.frames, kinds.filter((kind) => !spared.includes(kind)), dice);
      const rewinds = index > 0 && !steer && may("rewind");
      return { turn, author, faults, steer, ...rewinds && { rewoundBy: dice.pick(["desk", "laptop"] as const) } };
    }

    const length = Math.min(turnsPerThread, turns - before * turnsPerThread);
    const drawsTerminals = dice.chance(0.5);
    return { number, drawsTerminals, isChat, hasLaptop, turns: Array.from({ length }, (_, index) => turnPlan(index)) };
  });
}
