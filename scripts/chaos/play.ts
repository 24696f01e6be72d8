/** Plays the planned threads on one gateway, several at a time. */
import { messageOf } from "../../src/common/errors.ts";
import { pause } from "../../src/common/waiting.ts";
import { Workbench } from "../../harness/mod.ts";
import { asLaterRelease, watchingLeases } from "./backends.ts";
import { FaultInjector } from "./fault_injector.ts";
import { type PlanOptions, plansOf, type ThreadPlan } from "./plan.ts";
import type { TestGateway } from "./test_gateway.ts";
import { Tally } from "./tally.ts";
import { Thread } from "./thread.ts";

const TURNS_BETWEEN_RESTARTS = 200;
const RESTART_POLL_MS = 200;

export interface PlayOptions extends PlanOptions {
  /** Plays only the thread with this number. */
  thread?: number;
  /** No turn begins once this has aborted. */
  timeUp?: AbortSignal;
  /** Hears of each flaw as it is found. */
  onFlaw?(flaw: string): void;
}

export async function play(gateway: TestGateway, options: PlayOptions): Promise<Tally> {
  const tally = new Tally();
  const waiting = plansOf(gateway, options).filter(({ number }) => number === (options.thread ?? number)).values();
  const lane = async () => {
    for (const plan of waiting) {
      if (options.timeUp?.aborted) return;
      await playThread(gateway, plan, tally, options.timeUp).catch((error) => {
        tally.flaws.push(`Thread ${plan.number}, ${messageOf(error)}`);
        options.onFlaw?.(tally.flaws.at(-1)!);
      });
    }
  };
  const played = new AbortController();
  const lanes = Promise.all(Array.from({ length: gateway.threadsAtOnce }, lane)).finally(() => played.abort());
  const over = AbortSignal.any([played.signal, options.timeUp ?? played.signal]);
  await Promise.all([lanes, restartNowAndThen(gateway, tally, over)]);
  return tally;
}

async function restartNowAndThen({ restart }: TestGateway, tally: Tally, over: AbortSignal): Promise<void> {
  while (restart && !over.aborted) {
    if (tally.turns >= (tally.restarts + 0.1) * TURNS_BETWEEN_RESTARTS) {
      tally.restartEdges++;
      await restart();
      tally.restartEdges++;
    } else await pause(RESTART_POLL_MS, over);
  }
}

async function playThread(gateway: TestGateway, plan: ThreadPlan, tally: Tally, timeUp?: AbortSignal): Promise<void> {
  const lending = plan.lending ? watchingLeases(gateway.backend, (id) => thread.leaseIds.add(id)) : gateway.backend;
  const backend = plan.isLater ? asLaterRelease(lending) : lending;
  await using injector = await FaultInjector.open(backend, (kind) => tally.faults[kind]++, plan.distance);
  await using bench = new Workbench(gateway.login);
  const thread: Thread = new Thread(plan, bench, injector, tally, gateway);
  await thread.play(timeUp).catch(async (cause) => {
    const path = await Deno.makeTempFile({ prefix: `claw-acp-chaos-${plan.number}-`, suffix: ".log" });
    await Deno.writeTextFile(path, injector.relay.log.join("\n"));
    const { turns: _, ...how } = plan;
    throw new Error(
      `${messageOf(cause)}\n  The thread is ${JSON.stringify(how)}, and the desk's frames are in ${path}`,
      { cause },
    );
  });
}
