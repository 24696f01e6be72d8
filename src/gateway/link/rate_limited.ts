import { Failure } from "../../common/errors.ts";
import { LONGEST_TIMER_MS } from "../../common/waiting.ts";
import type { GatewayRpcError } from "./frames.ts";

/** For a gateway that does not say how long its lockout lasts. */
const DEFAULT_WAIT_MS = 30_000;

/**
 * The gateway has locked this address out for a while. Anyone at the address may have caused that, so it says nothing
 * of our credentials, and is waited out like an outage.
 */
export class RateLimited extends Failure {
  override readonly name = "RateLimited";
  /** No connection is to be tried before this time. */
  readonly retryAt: number;

  constructor(rejection: GatewayRpcError, address: string) {
    const { retryAfterMs } = rejection.error;
    const retryAt = Date.now() + Math.min(retryAfterMs ?? DEFAULT_WAIT_MS, LONGEST_TIMER_MS);
    const when = retryAfterMs === undefined
      ? "in a few minutes"
      : `after ${new Date(retryAt).toTimeString().slice(0, 8)}`;
    super(
      "unreachable",
      `The gateway at ${address} has seen too many wrong secrets from this address.`,
      `Try again ${when}. If it recurs, check the secret of each client at this address.`,
      { cause: rejection },
    );
    this.retryAt = retryAt;
  }
}
