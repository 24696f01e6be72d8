import FakeTimers from "@sinonjs/fake-timers";
import { nextTick } from "node:process";
import { Dice } from "../../harness/dice.ts";

const START = Date.UTC(2026, 9, 1);
const LONGEST_MS = 60 * 60_000;

/** Runs `work` on a virtual clock, with `Math.random` seeded. A timer that throws fails it. */
export async function inVirtualTime<Result>(seed: number, work: () => Promise<Result>): Promise<Result> {
  const toFake = ["Date", "setTimeout", "clearTimeout", "setInterval", "clearInterval"];
  const clock = FakeTimers.install({ now: START, toFake });
  const [dice, { random }] = [new Dice(seed), Math];
  Math.random = () => dice.between(0, 999) / 1000;
  try {
    let isDone = false;
    const result = work().finally(() => isDone = true);
    result.catch(() => {});
    while (true) {
      // This tick comes once every promise that can settle has.
      await new Promise((resolve) => queueMicrotask(() => nextTick(resolve)));
      if (isDone) return await result;
      if (clock.now - START > LONGEST_MS) throw new Error("The thread hangs.");
      clock.next();
    }
  } finally {
    Math.random = random;
    clock.uninstall();
  }
}
