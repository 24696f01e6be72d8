/** Plans a number of turns from a seed, and plays them on one gateway, several threads at a time. */
import { messageOf } from "../../src/common/errors.ts";
import { Workbench } from "../../harness/mod.ts";
import { Dice } from "../../harness/dice.ts";
import { FAULT_KINDS, type FaultKind, faultsOf } from "./faults.ts";
import { FaultInjector } from "./fault_injector.ts";
import type { TestGateway } from "./test_gateway.ts";
import { Tally } from "./tally.ts";
import { Thread, type ThreadPlan } from "./thread.ts";

export interface PlayOptions {
  seed: number;
  turns: number;
  kinds?: readonly FaultKind[];
  /** Plays only the thread with this number. */
  thread?: number;
}

export async function play(gateway: TestGateway, options: PlayOptions): Promise<Tally> {
  const tally = new Tally();
  const waiting = plansOf(gateway, options).filter(({ number }) => number === (options.thread ?? number)).values();
  const lane = async () => {
    for (const plan of waiting) {
      await playThread(gateway, plan, tally)
        .catch((error) => tally.flaws.push(`Thread ${plan.number}, ${messageOf(error)}`));
    }
  };
  await Promise.all(Array.from({ length: gateway.threadsAtOnce }, lane));
  return tally;
}

function plansOf(gateway: TestGateway, { seed, turns, kinds = FAULT_KINDS }: PlayOptions): ThreadPlan[] {
  const { turnsPerThread } = gateway;
  const allDice = new Dice(seed);
  return Array.from({ length: Math.ceil(turns / turnsPerThread) }, (_, before) => {
    const [number, dice] = [before + 1, allDice.split()];
    return {
      number,
      drawsTerminals: dice.chance(0.5),
      turns: Array.from({ length: Math.min(turnsPerThread, turns - before * turnsPerThread) }, (_, index) => {
        const turn = gateway.turn(`T${number}.${index + 1}`, dice);
        return { turn, faults: faultsOf(turn.frames, kinds, dice) };
      }),
    };
  });
}

async function playThread(gateway: TestGateway, plan: ThreadPlan, tally: Tally): Promise<void> {
  await using injector = await FaultInjector.open(gateway.backend, (kind) => tally.faults[kind]++);
  await using bench = new Workbench(gateway.login);
  await new Thread(plan, bench, injector, tally).play();
}
