/** The client's end of a lease: one turn's tools, lent through the plugin. */
import { messageOf } from "../../common/errors.ts";
import { ATTACH, DETACH, type LeaseTerms, RESULT } from "../../plugin/protocol.ts";
import { dialectOf } from "../dialect.ts";
import type { Hello } from "../link/handshake.ts";
import { isFinalRefusal } from "../link/refusals.ts";
import { type LeaseContext, type Serve, ServedCalls } from "./served_calls.ts";
import { faultOf, readStatus } from "./status.ts";

export type Terms = Omit<LeaseTerms, "protocol" | "leaseId" | "runIds">;

export class LeaseHolder {
  readonly #runIds = new Set<string>();
  readonly #calls: ServedCalls;
  readonly #listening: Disposable;
  /** The connection on which the plugin last took a run. */
  #confirmedOn: Hello | undefined;

  constructor(private readonly context: LeaseContext, readonly terms: Terms, serve: Serve) {
    const { gateway, log } = context;
    this.#calls = new ServedCalls(context, { attach: ATTACH, result: RESULT }, serve);
    this.#listening = gateway.listen({
      onOnline: () =>
        void gateway.withRetry(() => this.#attach()).catch((error) => log(`cannot renew a lease: ${messageOf(error)}`)),
    });
  }

  /** Comes before the run is sent. Fails, with the remedy, where the plugin would not guard it. */
  async lendTo(runId: string): Promise<void> {
    const { gateway } = this.context;
    const hello = await gateway.ready();
    if (!dialectOf(hello).runsPlugin) throw await faultOf(gateway, undefined);
    if (this.#runIds.has(runId) && this.#confirmedOn === hello) return;
    this.#runIds.add(runId);
    await this.#attach().catch(async (error) => {
      if (!isFinalRefusal(error)) throw error;
      throw await faultOf(gateway, await readStatus(gateway)) ?? error;
    });
    this.#confirmedOn = hello;
  }

  /** Resolves when all work has stopped. The plugin is told in the background: without that, the lease just lapses. */
  async end(): Promise<void> {
    const { leaseId, isOver } = this.#calls;
    if (!isOver) this.context.gateway.callWithRetry(DETACH, { leaseId }).catch(() => {});
    this.#listening[Symbol.dispose]();
    await this.#calls.end();
  }

  async #attach(): Promise<void> {
    if (this.#calls.isOver) return;
    const found = await this.#calls.attach({ runIds: [...this.#runIds], ...this.terms });
    const fault = await faultOf(this.context.gateway, found);
    if (fault) throw fault;
  }
}
