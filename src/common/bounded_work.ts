/** Bounds work whose cost a foreign pattern or schema decides. */
import { createContext, Script } from "node:vm";

export const LONGEST_WORK_SECONDS = 3;

const context = createContext();
const call = new Script("work()");

/**
 * Throws `refusal` where `work` runs out of time or of stack. Not even ending its worker would stop a regular
 * expression. `work` is stopped without running its `finally` blocks, so it must hold nothing open.
 */
export function unlessRunaway<Result>(work: () => Result, refusal: () => Error): Result {
  context.work = work;
  try {
    return call.runInContext(context, { timeout: LONGEST_WORK_SECONDS * 1000 });
  } catch (error) {
    const isLate = (error as { code?: string }).code === "ERR_SCRIPT_EXECUTION_TIMEOUT";
    throw isLate || error instanceof RangeError ? refusal() : error;
  } finally {
    context.work = undefined;
  }
}
