/** Stops a regular expression that runs away, which not even ending its worker would. */
import { createContext, Script } from "node:vm";
import { Failure } from "../common/errors.ts";

const LIMIT_MS = 3_000;

const context = createContext();
const call = new Script("work()");

/** `work` is stopped without running its `finally` blocks, so it must hold nothing open. `subject` begins a sentence. */
export function withTimeLimit<Result>(subject: string, work: () => Result): Result {
  context.work = work;
  try {
    return call.runInContext(context, { timeout: LIMIT_MS });
  } catch (error) {
    if ((error as { code?: string }).code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
    const remedy = 'Simplify it: avoid a repeat within a repeat, and "*" several times over.';
    throw new Failure("invalid", `${subject} took too long to match, and was stopped.`, remedy);
  } finally {
    context.work = undefined;
  }
}
