import { RequestError } from "@agentclientprotocol/sdk/unstable";
import { Failure, type FailureKind, maskSecrets, messageOf } from "../common/errors.ts";
import { withLiteralWords } from "../turn/markdown.ts";
import { UNKNOWN_CLIENT } from "./clients.ts";

const CODES: Record<FailureKind, number> = {
  usage: -32602,
  invalid: -32602,
  not_found: -32002,
  credentials: -32000,
  // CodeCompanion hides the message of an "internal error", and this is the one that a new user most needs to read.
  unreachable: 503,
  failed: -32603,
};

/** Editors show the message, so it says everything. `data.kind` is for programs. */
export function rpcErrorOf(error: unknown, secrets: readonly string[], client = UNKNOWN_CLIENT): RequestError {
  if (error instanceof RequestError) return error;
  const { kind, message } = error instanceof Failure
    ? error
    : new Failure("failed", `claw-acp met an unexpected error: ${messageOf(error)}.`, "Please report it.");
  const masked = maskSecrets(message, secrets);
  return client.printsErrorData
    ? new RequestError(CODES[kind], withLiteralWords(masked))
    : new RequestError(CODES[kind], masked, { kind });
}
