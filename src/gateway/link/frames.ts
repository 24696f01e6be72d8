/** The envelope of what a gateway sends. Payloads are checked by whoever asked for them. */
import * as z from "zod";
import { Failure, isFailure, maskSecrets, sentence } from "../../common/errors.ts";
import { lenient, maybeBoolean, maybeNumber, maybeString, streamReader } from "../../common/lenient.ts";

const errorShape = z.object({
  code: z.string(),
  message: z.string(),
  retryable: maybeBoolean,
  retryAfterMs: maybeNumber,
  details: lenient(z.object({
    code: maybeString,
    reason: maybeString,
    requestId: maybeString,
    missingScope: maybeString,
    approvedScopes: lenient(z.array(z.string())),
  })),
});

const frame = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("event"),
    event: z.string(),
    payload: z.unknown().optional(),
    seq: z.number().optional(),
  }),
  z.object({
    type: z.literal("res"),
    id: z.string(),
    ok: z.boolean(),
    payload: z.unknown().optional(),
    error: lenient(errorShape),
  }),
]);

export type Frame = z.infer<typeof frame>;
export type EventFrame = Extract<Frame, { type: "event" }>;
export type ErrorShape = z.infer<typeof errorShape>;

const readFrame = streamReader(frame);

export function parseFrame(text: string): Frame | undefined {
  try {
    return readFrame(JSON.parse(text));
  } catch {
    return undefined;
  }
}

/** The gateway does not mark a refusal as retryable when it is overloaded, or in the last moments of a shutdown. */
const PASSING_REFUSAL = /\bcode=overloaded\b|request entry is closed/;

/** The gateway answered a call with an error. */
export class GatewayRpcError extends Failure {
  override readonly name = "GatewayRpcError";
  readonly missingScope: string | undefined;

  constructor(method: string, readonly error: ErrorShape, secrets: readonly string[]) {
    // Older gateways, and some methods of newer ones, name the scope only in words.
    const scope = error.details?.missingScope || error.message.match(/missing scope: ([\w.]+)/)?.[1];
    const willPass = error.code === "UNAVAILABLE" && (error.retryable || PASSING_REFUSAL.test(error.message));
    super(
      willPass ? "unreachable" : "failed",
      `The gateway refused ${method}: ${sentence(maskSecrets(error.message, secrets))}`,
      willPass ? "Try again in a moment." : scope && `Ask the gateway's owner to grant this device ${scope}.`,
    );
    this.missingScope = scope;
  }
}

/** The same call may well work later: the line is down, or the gateway is starting, stopping or overloaded. */
export function isRetryable(error: unknown): error is Failure {
  return isFailure(error, "unreachable");
}

export function isUnknownMethod(error: unknown): boolean {
  return error instanceof GatewayRpcError && /^unknown method/.test(error.error.message);
}
