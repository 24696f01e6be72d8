import { ON_A_SHARE, shareOf } from "./windows.ts";

/** Whose fault a failure is. The JSON-RPC code and the exit status both follow from it. */
export type FailureKind =
  /** A flag, variable or file is wrong. */
  | "usage"
  /** A request is wrong, or past a limit. */
  | "invalid"
  | "not_found"
  | "unreachable"
  /** The gateway refused the secret or the device. */
  | "credentials"
  /** The gateway, the model or the disk could not do what was asked. */
  | "failed";

/** An expected failure. Its message gives the cause and then the remedy, and is fit for a user to read. */
export class Failure extends Error {
  override readonly name: string = "Failure";

  constructor(readonly kind: FailureKind, readonly reason: string, readonly remedy = "", options?: ErrorOptions) {
    super(`${reason} ${remedy}`.trim(), options);
  }
}

export function isFailure(error: unknown, kind: FailureKind): error is Failure {
  return error instanceof Failure && error.kind === kind;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Why a file cannot be used, without the error number and the path that the runtime adds. */
export function fileFaultOf(error: unknown): string {
  if (error instanceof TypeError) return "it is not UTF-8 text"; // Thrown by a strict `TextDecoder`.
  // Deno's own advice, to run with --allow-all, is none that a user can follow.
  const closed = messageOf(error).match(/^Requires all access(?: to "?(.*))?/);
  if (closed) {
    return shareOf(closed[1] ?? "") ? `it ${ON_A_SHARE}` : "it is a system file, which the sandbox keeps closed";
  }
  return messageOf(error).replace(/\.? \(os error.*/, "");
}

/** Ends someone else's words with a full stop, so that a remedy can follow them. */
export function sentence(text: string): string {
  return text.trim().replace(/(?<![.!?…])$/, ".");
}

/** Shorter secrets are left alone: masking them would mangle ordinary words, and so give them away. */
const SHORTEST_MASKED_SECRET = 6;

export function maskSecrets(text: string, secrets: readonly string[]): string {
  return secrets
    .filter((secret) => secret.length >= SHORTEST_MASKED_SECRET)
    .reduce((masked, secret) => masked.replaceAll(secret, "***"), text);
}

/** For an error that is no `Failure`, and so is our own fault. */
export function unexpectedError(cause: unknown): Failure {
  return new Failure("failed", `claw-acp met an unexpected error: ${messageOf(cause)}.`, "Please report it.", {
    cause,
  });
}

/** Undefined where `work` meets a file that does not exist. */
export function unlessMissing<Result>(work: () => Result): Result | undefined {
  try {
    return work();
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) return undefined;
    throw error;
  }
}
