/**
 * The client's end of a lease: one turn's tools, lent through the plugin.
 * Invariant: a call is served once, however often the line drops and the plugin asks again.
 * @module
 */
import * as z from "zod";
import { messageOf } from "../../common/errors.ts";
import {
  type Answer,
  ATTACH,
  type Attachment,
  type Call,
  CALL_EVENT,
  CANCEL_EVENT,
  DETACH,
  PROTOCOL,
  RESULT,
  type ToolResult,
} from "../../plugin/protocol.ts";
import { dialectOf } from "../dialect.ts";
import type { Gateway } from "../gateway.ts";
import { type EventFrame, GatewayRpcError, isRetryable } from "../link/frames.ts";
import type { Hello } from "../link/handshake.ts";
import { faultOf, readStatus, status } from "./status.ts";

const address = z.object({ leaseId: z.string(), callId: z.string() });
const call = address.extend({
  toolCallId: z.string(),
  sessionKey: z.string(),
  isOfSubagent: z.boolean(),
  tool: z.string(),
  args: z.unknown(),
});
const attached = z.intersection(status, z.object({ calls: z.array(call) }));

export type Terms = Omit<Attachment, "protocol" | "leaseId" | "runIds">;

/** What it throws, the model reads. `signal` aborts when no one waits for the result any more. */
type Serve = (call: Call, signal: AbortSignal) => Promise<ToolResult>;

type LoanContext = { gateway: Gateway; log(message: string): void };

export class Loan {
  readonly #leaseId = crypto.randomUUID();
  readonly #runIds = new Set<string>();
  /** Every call that has come, with the way to stop it. */
  readonly #calls = new Map<string, { stop: AbortController; work: Promise<void> }>();
  readonly #listening: Disposable;
  /** The connection on which the plugin last took a run. */
  #confirmedOn: Hello | undefined;
  #isOver = false;

  constructor(private readonly context: LoanContext, readonly terms: Terms, private readonly serve: Serve) {
    const { gateway, log } = context;
    this.#listening = gateway.listen({
      onEvent: (frame) => this.#take(frame),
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
      if (!(error instanceof GatewayRpcError) || isRetryable(error)) throw error;
      throw await faultOf(gateway, await readStatus(gateway)) ?? error;
    });
    this.#confirmedOn = hello;
  }

  /** Resolves when all work has stopped. The plugin is told in the background: without that, the lease just lapses. */
  async end(): Promise<void> {
    if (!this.#isOver) this.context.gateway.callWithRetry(DETACH, { leaseId: this.#leaseId }).catch(() => {});
    this.#isOver = true;
    this.#listening[Symbol.dispose]();
    for (const { stop } of this.#calls.values()) stop.abort();
    await Promise.all(this.#calls.values().map(({ work }) => work));
  }

  async #attach(): Promise<void> {
    if (this.#isOver) return;
    const { gateway } = this.context;
    const earlier = [...this.#calls];
    const lease = { protocol: PROTOCOL, leaseId: this.#leaseId, runIds: [...this.#runIds], ...this.terms };
    const { calls, ...found } = await gateway.call(ATTACH, lease satisfies Attachment, attached);
    // It was cancelled while the line was down, or the gateway has restarted.
    for (const [id, { stop }] of earlier) if (!calls.some(({ callId }) => callId === id)) stop.abort();
    for (const each of calls) this.#begin(each);
    const fault = await faultOf(gateway, found);
    if (fault) throw fault;
  }

  #take({ event, payload }: EventFrame): void {
    if (event !== CALL_EVENT && event !== CANCEL_EVENT) return;
    const { leaseId, callId = "" } = address.safeParse(payload).data ?? {};
    if (leaseId !== this.#leaseId) return;
    if (event === CANCEL_EVENT) return this.#calls.get(callId)?.stop.abort();
    const made = call.safeParse(payload).data;
    if (made) this.#begin(made);
  }

  #begin(made: Call): void {
    if (this.#isOver || this.#calls.has(made.callId)) return;
    const stop = new AbortController();
    const work = this.serve(made, stop.signal)
      .then((result) => ({ result }), (error) => ({ error: messageOf(error) }))
      .then((answer) => this.#answer(made, answer, stop.signal));
    this.#calls.set(made.callId, { stop, work });
  }

  /** Where a result cannot be sent, as one that is too large, the model is told why. */
  #answer({ leaseId, callId, tool }: Call, answer: Answer, signal: AbortSignal): void {
    const { gateway } = this.context;
    const send = (answer: Answer) =>
      gateway.withRetry(async () => signal.aborted || await gateway.call(RESULT, { leaseId, callId, ...answer }));
    send(answer).catch((error) => send({ error: messageOf(error) }))
      .catch((error) => this.context.log(`cannot answer ${tool}: ${messageOf(error)}`));
  }
}
