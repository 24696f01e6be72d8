/** Runs coding agents for one gateway, until this process is told to stop. */
import { serve, type ServerSettings } from "../../agents/server/server.ts";
import { maskSecrets, messageOf } from "../../errors.ts";
import { secretsOf } from "../../gateway/target.ts";
import { oneLine } from "../output/terminal.ts";
import { onStopSignal } from "../signals.ts";

export async function run(settings: ServerSettings): Promise<void> {
  const secrets = secretsOf(settings.target);
  const log = (message: string) => console.error("claw-acp: %s", oneLine(maskSecrets(message, secrets)));
  // One session's bug must not end the others.
  const survive = (event: Event, error: unknown) => {
    event.preventDefault();
    log(`unexpected error: ${messageOf(error)}`);
  };
  addEventListener("unhandledrejection", (event) => survive(event, event.reason));
  addEventListener("error", (event) => survive(event, event.error));
  const stop = new AbortController();
  onStopSignal(() => stop.abort());
  await serve(settings, log, stop.signal);
}
