/**
 * Serves the calls of one lease, as the plugin relays them.
 * Invariant: a call is served once, however often the line drops and the plugin asks again.
 * @module
 */
import * as z from "zod";
import { messageOf } from "../../common/errors.ts";
import {
  type Answer,
  type Call,
  CALL_EVENT,
  CANCEL_EVENT,
  PROTOCOL,
  type Status,
  type ToolResult,
} from "../../plugin/protocol.ts";
import type { Gateway } from "../gateway.ts";
import type { EventFrame } from "../link/frames.ts";
import { status } from "./status.ts";

const address = z.object({ leaseId: z.string(), callId: z.string() });
const call = address.extend({
  toolCallId: z.string(),
  sessionKey: z.string(),
  isOfSubagent: z.boolean(),
  tool: z.string(),
  args: z.unknown(),
});
const attached = z.intersection(status, z.object({ calls: z.array(call) }));

/** What it throws, the model reads. `signal` aborts when no one waits for the result any more. */
export type Serve = (call: Call, signal: AbortSignal) => Promise<ToolResult>;

export type LeaseContext = { gateway: Gateway; log(message: string): void };

export class ServedCalls {
  readonly leaseId = crypto.randomUUID();
  /** Every call that has come, with the way to stop it. */
  readonly #calls = new Map<string, { stop: AbortController; work: Promise<void> }>();
  readonly #listening: Disposable;
  isOver = false;

  constructor(
    private readonly context: LeaseContext,
    private readonly methods: { attach: string; result: string },
    private readonly serve: Serve,
  ) {
    this.#listening = context.gateway.listen({ onEvent: (frame) => this.#take(frame) });
  }

  /** Begins or renews the lease on the current connection, and takes up the calls that wait. */
  async attach(terms: object): Promise<Status> {
    const earlier = [...this.#calls];
    const lease = { protocol: PROTOCOL, leaseId: this.leaseId, ...terms };
    const { calls, ...found } = await this.context.gateway.call(this.methods.attach, lease, attached);
    // It was cancelled while the line was down, or the gateway has restarted.
    for (const [id, { stop }] of earlier) if (!calls.some(({ callId }) => callId === id)) stop.abort();
    for (const each of calls) this.#begin(each);
    return found;
  }

  /** Resolves when all work has stopped. */
  async end(): Promise<void> {
    this.isOver = true;
    this.#listening[Symbol.dispose]();
    for (const { stop } of this.#calls.values()) stop.abort();
    await Promise.all(this.#calls.values().map(({ work }) => work));
  }

  #take({ event, payload }: EventFrame): void {
    if (event !== CALL_EVENT && event !== CANCEL_EVENT) return;
    const { leaseId, callId = "" } = address.safeParse(payload).data ?? {};
    if (leaseId !== this.leaseId) return;
    if (event === CANCEL_EVENT) return this.#calls.get(callId)?.stop.abort();
    const made = call.safeParse(payload).data;
    if (made) this.#begin(made);
  }

  #begin(made: Call): void {
    if (this.isOver || this.#calls.has(made.callId)) return;
    const stop = new AbortController();
    const work = this.serve(made, stop.signal)
      .then((result) => ({ result }), (error) => ({ error: messageOf(error) }))
      .then((answer) => this.#answer(made, answer, stop.signal));
    this.#calls.set(made.callId, { stop, work });
  }

  /** Where a result cannot be sent, as one that is too large, the model is told why. */
  #answer({ leaseId, callId, tool }: Call, answer: Answer, signal: AbortSignal): void {
    const { context: { gateway, log }, methods } = this;
    const send = (answer: Answer) =>
      gateway.withRetry(async () =>
        signal.aborted || await gateway.call(methods.result, { leaseId, callId, ...answer })
      );
    send(answer).catch((error) => send({ error: messageOf(error) }))
      .catch((error) => log(`cannot answer ${tool}: ${messageOf(error)}`));
  }
}
