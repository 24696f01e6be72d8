/** How a file in jobs/, which is the entry of a sandboxed worker, takes its job and learns that it is to stop. */
import { serveJob } from "../sandbox/workers.ts";
import { reportFailure } from "./exit.ts";

/** The last line of each such file. It does the main thread's job, and reports the result or an exit status. */
export function serveAsWorker<Input>(run: (input: Input) => unknown): void {
  serveJob(async (input: Input) => {
    try {
      return await run(input) ?? 0;
    } catch (error) {
      return reportFailure(error);
    }
  });
}

/** On Windows, SIGHUP is the console closing. Without a listener, it would leave the children of our children running. */
export function stopSignals(os: typeof Deno.build.os): Deno.Signal[] {
  return ["SIGINT", "SIGTERM", "SIGHUP", ...os === "windows" ? ["SIGBREAK" as const] : []];
}

export function onStopSignal(listener: (signal: Deno.Signal) => void): void {
  for (const signal of stopSignals(Deno.build.os)) Deno.addSignalListener(signal, () => listener(signal));
}
