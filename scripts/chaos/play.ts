/** Plays the planned threads on one gateway, several at a time. */
import { messageOf } from "../../src/common/errors.ts";
import { pause } from "../../src/common/waiting.ts";
import { Workbench } from "../../harness/mod.ts";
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
  /** Hears of each flaw as it is found. */
  onFlaw?(flaw: string): void;
}

export async function play(gateway: TestGateway, options: PlayOptions): Promise<Tally> {
  const tally = new Tally();
  const waiting = plansOf(gateway, options).filter(({ number }) => number === (options.thread ?? number)).values();
  const lane = async () => {
    for (const plan of waiting) {
      await playThread(gateway, plan, tally).catch((error) => {
        tally.flaws.push(`Thread ${plan.number}, ${messageOf(error)}`);
        options.onFlaw?.(tally.flaws.at(-1)!);
      });
    }
  };
  const played = new AbortController();
  const lanes = Promise.all(Array.from({ length: gateway.threadsAtOnce }, lane)).finally(() => played.abort());
  await Promise.all([lanes, restartNowAndThen(gateway, tally, played.signal)]);
  return tally;
}

async function restartNowAndThen({ restart }: TestGateway, tally: Tally, played: AbortSignal): Promise<void> {
  while (restart && !played.aborted) {
    if (tally.turns >= (tally.restarts + 0.1) * TURNS_BETWEEN_RESTARTS) await restart().then(() => tally.restarts++);
    else await pause(RESTART_POLL_MS, played);
  }
}

async function playThread(gateway: TestGateway, plan: ThreadPlan, tally: Tally): Promise<void> {
  await using injector = await FaultInjector.open(gateway.backend, (kind) => tally.faults[kind]++);
  await using bench = new Workbench(gateway.login);
  const phone = plan.isChat ? gateway.phone?.(plan.number) : undefined;
  await new Thread(plan, bench, injector, tally, phone).play().catch(async (cause) => {
    const path = await Deno.makeTempFile({ prefix: `claw-acp-chaos-${plan.number}-`, suffix: ".log" });
    await Deno.writeTextFile(path, injector.relay.log.join("\n"));
    throw new Error(`${messageOf(cause)}\n  The desk's frames are in ${path}`, { cause });
  });
}
