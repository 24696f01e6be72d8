/** The last line of each file in jobs/, which is the entry of a sandboxed worker. */
import { serveJob } from "../sandbox/workers.ts";
import { reportFailure } from "./exit.ts";

/** Does the job that the main thread hands over, and reports its result or an exit status. */
export function serveAsWorker<Input>(run: (input: Input) => unknown): void {
  serveJob(async (input: Input) => {
    try {
      return await run(input) ?? 0;
    } catch (error) {
      return reportFailure(error);
    }
  });
}
