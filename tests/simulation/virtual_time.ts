import FakeTimers from "@sinonjs/fake-timers";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { nextTick } from "node:process";
import { Dice } from "../../harness/dice.ts";

const START = Date.UTC(2026, 9, 1);
const LONGEST_MS = 60 * 60_000;
/** A ledger syncs each turn to the disk, which in memory takes no time. */
const FOLDERS = existsSync("/dev/shm") ? "/dev/shm" : tmpdir();

/**
 * Runs `work` in a folder of its own, on a virtual clock, with `Math.random` seeded and ids counted.
 * A timer that throws fails it.
 */
export async function inVirtualTime<Result>(seed: number, work: (folder: string) => Promise<Result>): Promise<Result> {
  const folder = mkdtempSync(join(FOLDERS, "claw-acp-simulation-"));
  const toFake = ["Date", "setTimeout", "clearTimeout", "setInterval", "clearInterval"];
  const clock = FakeTimers.install({ now: START, toFake });
  const [dice, { random }] = [new Dice(seed), Math];
  let [ids, isDone] = [0, false];
  Math.random = () => dice.between(0, 999) / 1000;
  crypto.randomUUID = () => `00000000-0000-4000-8000-${String(++ids).padStart(12, "0")}`;
  // Without these, ACP's SDK waits for its next task on a timer.
  const tasks = { MessageChannel, setImmediate };
  Object.assign(globalThis, { MessageChannel: undefined, setImmediate: undefined });
  try {
    const result = work(folder).finally(() => isDone = true);
    result.catch(() => {});
    while (true) {
      // This tick comes once every promise that can settle has.
      await new Promise((resolve) => queueMicrotask(() => nextTick(resolve)));
      if (isDone) return await result;
      if (clock.now - START > LONGEST_MS || clock.countTimers() === 0) throw new Error("The thread hangs.");
      clock.next();
    }
  } finally {
    Object.assign(globalThis, tasks);
    delete crypto.randomUUID;
    Math.random = random;
    clock.uninstall();
    rmSync(folder, { recursive: true });
  }
}

/** For a check in a place where what is thrown would be caught. */
export function failSoon(error: unknown): void {
  setTimeout(() => {
    throw error;
  });
}
