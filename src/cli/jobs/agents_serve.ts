/** Runs coding agents for one gateway, until this process is told to stop. */
import { serve, type ServerSettings } from "../../agents/server/server.ts";
import { logFor, surviveUnexpectedErrors } from "../../terminal/log.ts";
import { onStopSignal, serveAsWorker } from "../worker.ts";

export async function run(settings: ServerSettings): Promise<void> {
  const log = logFor(settings.target);
  surviveUnexpectedErrors(log);
  const stop = new AbortController();
  onStopSignal(() => stop.abort());
  await serve(settings, log, stop.signal);
}

serveAsWorker(run);
