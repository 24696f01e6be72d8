/** Plans a number of turns from a seed, and plays them on one stage, several threads at a time. */
import { messageOf } from "../../src/common/errors.ts";
import { Workbench } from "../../harness/mod.ts";
import { Dice } from "./dice.ts";
import { FAULT_KINDS, type FaultKind, faultsOf } from "./faults.ts";
import { Saboteur } from "./saboteur.ts";
import type { Stage } from "./stage.ts";
import { Tally } from "./tally.ts";
import { Thread, type ThreadPlan } from "./thread.ts";

export interface PlayOptions {
  seed: number;
  turns: number;
  kinds?: readonly FaultKind[];
  /** Plays only the thread with this number. */
  thread?: number;
}

export async function play(stage: Stage, options: PlayOptions): Promise<Tally> {
  const tally = new Tally();
  const waiting = plansOf(stage, options).filter(({ number }) => number === (options.thread ?? number)).values();
  const lane = async () => {
    for (const plan of waiting) {
      await playThread(stage, plan, tally)
        .catch((error) => tally.flaws.push(`Thread ${plan.number}, ${messageOf(error)}`));
    }
  };
  await Promise.all(Array.from({ length: stage.threadsAtOnce }, lane));
  return tally;
}

function plansOf(stage: Stage, { seed, turns, kinds = FAULT_KINDS }: PlayOptions): ThreadPlan[] {
  const { turnsPerThread } = stage;
  const allDice = new Dice(seed);
  return Array.from({ length: Math.ceil(turns / turnsPerThread) }, (_, before) => {
    const [number, dice] = [before + 1, allDice.split()];
    return {
      number,
      drawsTerminals: dice.chance(0.5),
      turns: Array.from({ length: Math.min(turnsPerThread, turns - before * turnsPerThread) }, (_, index) => {
        const turn = stage.turn(`T${number}.${index + 1}`, dice);
        return { turn, faults: faultsOf(turn.frames, kinds, dice) };
      }),
    };
  });
}

async function playThread(stage: Stage, plan: ThreadPlan, tally: Tally): Promise<void> {
  await using saboteur = await Saboteur.open(stage.backend, (kind) => tally.faults[kind]++);
  await using bench = new Workbench(stage.login);
  await new Thread(plan, bench, saboteur, tally).play();
}
