/** A job's own words on stderr. */
import { maskSecrets, messageOf } from "../common/errors.ts";
import { type GatewayTarget, secretsOf } from "../gateway/target.ts";
import { oneLine } from "./inert.ts";

type Log = (message: string) => void;

export function logFor(target: GatewayTarget, { silent = false } = {}): Log {
  const secrets = secretsOf(target);
  return (message) => silent || console.error("claw-acp: %s", oneLine(maskSecrets(message, secrets)));
}

/** Logs what nothing has caught, which would otherwise end the worker. */
export function onUnexpectedError(listener: (error: unknown) => void): void {
  const report = (event: Event, error: unknown) => {
    event.preventDefault();
    listener(error);
  };
  addEventListener("unhandledrejection", (event) => report(event, event.reason));
  addEventListener("error", (event) => report(event, event.error));
}

/** For a job with many sessions, where a bug that one of them meets must not end the others. */
export function surviveUnexpectedErrors(log: Log): void {
  onUnexpectedError((error) => log(`unexpected error: ${messageOf(error)}`));
}
