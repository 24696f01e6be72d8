import { Failure, type FailureKind, messageOf } from "../common/errors.ts";

const STATUSES: Record<FailureKind, number> = {
  failed: 1,
  not_found: 1,
  usage: 2,
  invalid: 2,
  unreachable: 3,
  credentials: 3,
};

/** Tells the user, in one line on stderr, and gives the exit status. */
export function reportFailure(error: unknown): number {
  console.error("claw-acp: %s", messageOf(error).replace(/\p{Cc}+/gu, " "));
  return error instanceof Failure ? STATUSES[error.kind] : 1;
}
