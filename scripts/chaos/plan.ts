/** Draws from a seed what each thread of a chaos run is to go through. No I/O. */
import { Dice } from "../../harness/dice.ts";
import { LATEST_GATEWAY } from "../../harness/install/openclaw.ts";
import type { Distance } from "../../harness/line.ts";
import { type Fault, FAULT_KINDS, type FaultKind, faultsOf } from "./faults.ts";
import type { TestGateway } from "./test_gateway.ts";
import { plainTurn, type Turn } from "./turns.ts";
import type { Leave } from "./window.ts";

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
  /** Of the desk's line, where that is far and narrow. */
  distance?: Distance;
  /** The desk hears the gateway as later releases speak. */
  isLater: boolean;
  /** Both windows lend the same folder, and this is how their user allows an edit or a command. */
  lending?: Leave;
  turns: TurnPlan[];
}

export interface PlanOptions {
  seed: number;
  turns: number;
  kinds?: readonly FaultKind[];
  distances?: readonly Distance[];
}

const ODDS = { chat: 0.4, laptop: 0.7, phoneTurn: 0.35, laptopTurn: 0.3, steer: 0.15, rewind: 0.08 };
const ODDS_OF_THREAD = { far: 0.35, later: 0.5, lending: 0.4 };
const DISTANCES: Distance[] = [
  { roundTripMs: 80, bytesPerSecond: 125_000 },
  { roundTripMs: 300, bytesPerSecond: 125_000 },
  { roundTripMs: 600, bytesPerSecond: 32_000 },
];

export function plansOf(gateway: TestGateway, options: PlanOptions): ThreadPlan[] {
  const { seed, turns, kinds = FAULT_KINDS, distances = DISTANCES } = options;
  const { turnsPerThread } = gateway;
  const isShared = gateway.phone !== undefined;
  const allDice = new Dice(seed);
  return Array.from({ length: Math.ceil(turns / turnsPerThread) }, (_, before) => {
    const [number, dice] = [before + 1, allDice.split()];
    const may = (what: keyof typeof ODDS) => isShared && dice.chance(ODDS[what]);
    const [isChat, hasLaptop] = [may("chat"), may("laptop")];
    const distance = dice.chance(ODDS_OF_THREAD.far) ? dice.pick(distances) : undefined;
    const isLater = gateway.version === LATEST_GATEWAY && dice.chance(ODDS_OF_THREAD.later);
    const lends = gateway.resultOf !== undefined && dice.chance(ODDS_OF_THREAD.lending);
    const lending = lends ? dice.pick(["allow_once", "allow_always"] as const) : undefined;

    function turnPlan(index: number): TurnPlan {
      const label = `T${number}.${index + 1}`;
      const isFromPhone = isChat && (index === 0 || may("phoneTurn"));
      const author = isFromPhone ? "phone" : hasLaptop && may("laptopTurn") ? "laptop" : "desk";
      // A correction at a tool call would change what the model goes on to say.
      const steer = author === "desk" && may("steer") ? plainTurn(`${label}s`, dice) : undefined;
      // A lease guards its thread from the gateway's commands until it has ended, which may be after its turn.
      const tools = !lends ? "gateway" : isFromPhone ? "none" : "lent";
      const turn = steer ? plainTurn(label, dice) : gateway.turn(label, dice, { isFromPhone, tools });
      const spared = steer ? ["cancel", "kill"] : author === "desk" ? [] : ["cancel"];
      const faults = faultsOf(turn.frames, kinds.filter((kind) => !spared.includes(kind)), dice);
      const rewinds = index > 0 && !steer && may("rewind");
      return { turn, author, faults, steer, ...rewinds && { rewoundBy: dice.pick(["desk", "laptop"] as const) } };
    }

    const length = Math.min(turnsPerThread, turns - before * turnsPerThread);
    const drawsTerminals = dice.chance(0.5);
    const plans = Array.from({ length }, (_, index) => turnPlan(index));
    return { number, drawsTerminals, isChat, hasLaptop, distance, isLater, lending, turns: plans };
  });
}
