/** A job's own words on stderr. */
import { maskSecrets, messageOf } from "../common/errors.ts";
import { type GatewayTarget, secretsOf } from "../gateway/target.ts";
import { oneLine } from "./inert.ts";

type Log = (message: string) => void;

export function logFor(target: GatewayTarget, { silent = false } = {}): Log {
  const secrets = secretsOf(target);
  return (message) => silent || console.error("claw-acp: %s", oneLine(maskSecrets(message, secrets)));
}

/** For a job with many sessions, where a bug that one of them meets must not end the others. */
export function surviveUnexpectedErrors(log: Log): void {
  const survive = (event: Event, error: unknown) => {
    event.preventDefault();
    log(`unexpected error: ${messageOf(error)}`);
  };
  addEventListener("unhandledrejection", (event) => survive(event, event.reason));
  addEventListener("error", (event) => survive(event, event.error));
}
