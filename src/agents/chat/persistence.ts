/** Trying again for as long as it takes, without filling the log. */
import { messageOf } from "../../common/errors.ts";
import { isRetryable } from "../../gateway/link/frames.ts";
import { pause } from "../../common/waiting.ts";

const RETRY_MS = 10_000;
const REPEAT_AFTER_MS = 3_600_000;

type Log = (message: string) => void;
export type Step = [what: string, work: () => unknown];

/** Takes the steps in order, and then those that failed, until none is left or `signal` aborts. */
export async function keepTrying(steps: Step[], log: Log, signal: AbortSignal): Promise<void> {
  while (steps.length > 0) {
    const failed: Step[] = [];
    for (const [what, work] of steps) {
      if (signal.aborted) return;
      try {
        await work();
      } catch (error) {
        if (!isRetryable(error) && !signal.aborted) log(`cannot ${what}: ${messageOf(error)}`);
        failed.push([what, work]);
      }
    }
    steps = failed;
    if (steps.length > 0) await pause(RETRY_MS, signal);
  }
}

/** Logs the same words at most once an hour. */
export function withoutRepeats(log: Log): Log {
  const logged = new Map<string, number>();
  return (message) => {
    const now = Date.now();
    for (const [old, at] of logged) if (now - at >= REPEAT_AFTER_MS) logged.delete(old);
    if (logged.has(message)) return;
    logged.set(message, now);
    log(message);
  };
}
