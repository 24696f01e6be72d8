/** A loan of tools, and its calls on their way to the client. Both outlast a dropped connection. */
import { pause } from "../common/waiting.ts";
import type { MethodRequest } from "./host.ts";
import { type Answer, type Call, CALL_EVENT, CANCEL_EVENT, type LeaseTerms, type ToolResult } from "./protocol.ts";

const LONGEST_GRACE_MS = 60 * 60_000;

export const NOT_CONNECTED = "The user's machine is not connected to this run, so the project cannot be reached. " +
  "Do not try another way. Say what is left to do, and ask the user to send a new prompt from there.";

export class Lease<Terms extends Pick<LeaseTerms, "leaseId" | "graceMs"> = LeaseTerms> {
  /** The calls that have passed the guard, and are about to be made. */
  readonly admitted = new Set<string>();
  readonly #calls = new Map<string, { call: Call; settle(answer: Answer): void }>();
  /** The request that attached it, for as long as that connection is open. */
  #attachedBy: MethodRequest | undefined;
  #watching = new AbortController();
  isOver = false;

  /** `whenOver` is what the model reads of a call that no one is left to serve. */
  constructor(readonly terms: Terms, private readonly onEnd: () => void, private readonly whenOver = NOT_CONNECTED) {}

  get isConnected(): boolean {
    return this.#attachedBy !== undefined;
  }

  get calls(): Call[] {
    return [...this.#calls.values()].map(({ call }) => call);
  }

  /** Sends its calls on the request's connection, and ends if that closes and no other comes in time. */
  connect(request: MethodRequest): void {
    this.#watching.abort();
    const { signal } = this.#watching = new AbortController();
    this.#attachedBy = request;
    const lapse = async () => {
      this.#attachedBy = undefined;
      await pause(Math.min(this.terms.graceMs, LONGEST_GRACE_MS), signal);
      if (!signal.aborted) this.end();
    };
    const { connectionSignal, socket } = request.client;
    if (connectionSignal?.aborted) return void lapse();
    if (connectionSignal) return connectionSignal.addEventListener("abort", lapse, { signal });
    socket?.once("close", lapse);
    signal.onabort = () => socket?.off("close", lapse);
  }

  call(made: Omit<Call, "leaseId" | "callId">, signal?: AbortSignal): Promise<ToolResult> {
    if (this.isOver) return Promise.reject(new Error(this.whenOver));
    const call = { leaseId: this.terms.leaseId, callId: crypto.randomUUID(), ...made };
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const settle = (answer: Answer) => {
        this.#calls.delete(call.callId);
        signal?.removeEventListener("abort", cancel);
        "error" in answer ? reject(new Error(answer.error)) : resolve(answer.result);
      };
      const cancel = () => {
        settle({ error: "Cancelled." });
        this.#send(CANCEL_EVENT, { leaseId: call.leaseId, callId: call.callId });
      };
      signal?.addEventListener("abort", cancel);
      this.#calls.set(call.callId, { call, settle });
      this.#send(CALL_EVENT, call);
    });
  }

  answer(callId: string, answer: Answer): void {
    this.#calls.get(callId)?.settle(answer);
  }

  end(): void {
    if (this.isOver) return;
    this.isOver = true;
    this.#watching.abort();
    this.#attachedBy = undefined;
    for (const { settle } of this.#calls.values()) {
      settle({ error: `This call may or may not have taken effect. ${this.whenOver}` });
    }
    this.onEnd();
  }

  #send(event: string, payload: unknown): void {
    this.#attachedBy?.context.broadcastToConnIds(event, payload, new Set([this.#attachedBy.client.connId]));
  }
}
