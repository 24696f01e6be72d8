/** Waiting out a gateway that is away. */
import { Failure } from "../../common/errors.ts";
import type { Gateway } from "../gateway.ts";

/** One turn's patience. An outage lasts from the first failure until `end`, however often the line flickers. */
export class Outage {
  #since: number | undefined;

  constructor(
    private readonly gateway: Gateway,
    private readonly graceMs: number,
    private readonly tell: (text: string) => void,
  ) {}

  /** Returns when it is worth trying again. Throws once the grace has run out. */
  async wait(failure: Failure, { sent, signal }: { sent: boolean; signal: AbortSignal }): Promise<void> {
    if (this.#since === undefined) this.tell("Lost the gateway. Reconnecting…");
    this.#since ??= Date.now();
    const leftMs = this.#since + this.graceMs - Date.now();
    if (leftMs <= 0) {
      throw new Failure(
        "unreachable",
        `Gave up after ${this.graceMs / 1000} s. ${failure.reason}`,
        sent
          ? "The run may still be going: reopen this thread when the gateway is back, and it will show."
          : "The prompt was not sent. Send it again when the gateway is back.",
      );
    }
    await this.gateway.recovery(failure, leftMs, signal);
  }

  end(): void {
    if (this.#since !== undefined) this.tell("Reconnected.");
    this.#since = undefined;
  }
}
