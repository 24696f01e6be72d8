/** Tells the gateway's refusals apart, and deals with the two kinds that callers expect. */
import { pause } from "../../common/waiting.ts";
import { type ErrorShape, GatewayRpcError, isRetryable } from "./frames.ts";

/** The gateway has answered, and would refuse the same call again. */
export function isFinalRefusal(error: unknown): error is GatewayRpcError {
  return error instanceof GatewayRpcError && !isRetryable(error);
}

/** What the call names is wrong or gone, whichever device asks. */
export function isInvalidRequest(error: unknown): error is GatewayRpcError {
  return error instanceof GatewayRpcError && error.error.code === "INVALID_REQUEST" && !error.missingScope;
}

/** What the gateway said, where a failure puts its refusal into other words, as for a `connect`. */
export function refusalBehind(error: unknown): ErrorShape | undefined {
  return error instanceof Error && error.cause instanceof GatewayRpcError ? error.cause.error : undefined;
}

/** A failure that may pass, such as a lost connection, is thrown: it must not read as something that is gone. */
export async function unlessRefused<Reply>(call: Promise<Reply>): Promise<Reply | undefined> {
  try {
    return await call;
  } catch (error) {
    if (!isFinalRefusal(error)) throw error;
  }
}

interface Patience {
  /** How the gateway words this refusal. */
  busy: RegExp;
  tries: number;
  pauseMs: number;
  /** Thrown in place of the last refusal. */
  failure?(): Error;
}

/** A session counts as busy for a moment after its run has ended or been aborted. */
export async function whenIdle<Reply>(call: () => Promise<Reply>, patience: Patience): Promise<Reply> {
  for (let tries = 1;; tries++) {
    try {
      return await call();
    } catch (error) {
      if (!(error instanceof GatewayRpcError) || !patience.busy.test(error.error.message)) throw error;
      if (tries === patience.tries) throw patience.failure?.() ?? error;
      await pause(patience.pauseMs);
    }
  }
}
