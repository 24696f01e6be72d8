/** The lasting link to one gateway. It owns the current connection, and makes a new one when that is lost. */
import * as z from "zod";
import { Failure, messageOf } from "../common/errors.ts";
import { backoffMs, pause } from "../common/waiting.ts";
import type { Connect, Established } from "./link/connect.ts";
import { type EventFrame, GatewayRpcError, isRetryable } from "./link/frames.ts";
import type { Hello } from "./link/handshake.ts";
import { RateLimited } from "./link/rate_limited.ts";
import { refusalBehind } from "./link/refusals.ts";

export interface GatewayListener {
  onEvent?(frame: EventFrame): void;
  /** The signed `connect` has been sent, and the next word is the gateway's. */
  onHandshake?(): void;
  onOnline?(hello: Hello): void;
  /** The connection was lost, or a try to make one failed. */
  onOffline?(failure: Failure): void;
}

/** While someone waits on the line, this much silence draws a probe, and the second figure means that it is dead. */
const PROBE_AFTER_MS = 4_000;
const DEAD_AFTER_MS = 13_000;
const WATCH_INTERVAL_MS = 1_000;
/** An idle line is dead once it has missed this many of the gateway's ticks. */
const MISSED_TICKS = 2.5;
const REDELIVERY_MS = 60_000;
const RETRY_MS = 500;

export class Gateway {
  readonly #listeners = new Set<GatewayListener>();
  readonly #closing = new AbortController();
  #current: Established | undefined;
  #attempt: Promise<Established> | undefined;
  #suspension: Promise<void> | undefined;
  /** Until the next try is due, this answers everyone who asks for a connection. */
  #lockout: RateLimited | undefined;
  #startedAt = 0;
  #failures = 0;
  #holds = 0;
  #wentSilent = false;
  /** The next try while offline, and the next look at the line while online. */
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(private readonly connect: Connect, private readonly log: (message: string) => void) {}

  /** The hello of the current connection, while there is one. */
  get hello(): Hello | undefined {
    return this.#current?.hello;
  }

  /** When the process that was last reached began, by our own clock. */
  get startedAt(): number {
    return this.#startedAt;
  }

  /** The time by the gateway's clock, or by our own while there is no connection. */
  get now(): number {
    return this.#current?.connection.now ?? Date.now();
  }

  /** Waits for the connection being made, or tries at once to make one, unless the gateway has locked us out. */
  async ready(): Promise<Hello> {
    return (await this.#connected()).hello;
  }

  listen(listener: GatewayListener): Disposable {
    this.#listeners.add(listener);
    return { [Symbol.dispose]: () => this.#listeners.delete(listener) };
  }

  /** Until this is disposed, a silent line is noticed within 15 s. */
  hold(): Disposable {
    if (this.#holds++ === 0 && this.#current) this.#watch(this.#current, Date.now());
    return { [Symbol.dispose]: () => this.#holds-- };
  }

  async call(method: string, params: unknown): Promise<unknown>;
  async call<Reply>(method: string, params: unknown, reply: z.ZodType<Reply>): Promise<Reply>;
  async call(method: string, params: unknown, reply: z.ZodType = z.unknown()): Promise<unknown> {
    const { connection } = this.#current ?? await this.#connected();
    using _held = this.hold();
    this.log(`calling ${method}`);
    const parsed = reply.safeParse(await connection.request(method, params));
    if (parsed.success) return parsed.data;
    const reason = `The gateway's reply to ${method} has a form that claw-acp does not know.`;
    throw new Failure("failed", reason, "Update claw-acp.", { cause: parsed.error });
  }

  /** Makes a call that is safe to repeat, however long the gateway is away. */
  callWithRetry(method: string, params: unknown): Promise<unknown> {
    return this.withRetry(() => this.call(method, params));
  }

  /** Does work that is safe to repeat, however long the gateway is away. */
  async withRetry<Result>(work: () => Promise<Result>): Promise<Result> {
    while (true) {
      try {
        return await work();
      } catch (error) {
        if (!isRetryable(error) || this.#closing.signal.aborted) throw error;
        await (this.#current
          ? pause(Math.min(this.retryDelayAfter(error), REDELIVERY_MS))
          : this.#online(REDELIVERY_MS));
      }
    }
  }

  /** How long to wait after a retryable failure. Without a connection that is for ever: until `onOnline`. */
  retryDelayAfter(failure: Failure): number {
    const asked = failure instanceof GatewayRpcError ? failure.error.retryAfterMs : undefined;
    return this.#current ? asked ?? RETRY_MS : Infinity;
  }

  /** Waits, without hurrying the backoff, until there is a connection or a failure that will not pass. */
  async #online(longestMs: number): Promise<void> {
    const news = new AbortController();
    using _listening = this.listen({
      onOnline: () => news.abort(),
      onOffline: ({ kind }) => kind !== "unreachable" && news.abort(),
    });
    await pause(longestMs, AbortSignal.any([news.signal, this.#closing.signal]));
  }

  /** Hangs up, and lets calls wait `until` then. A WebSocket cannot be paused, but a turn can be caught up. */
  suspend(reason: string, until: Promise<void>): void {
    this.#suspension = until;
    this.#current?.connection.close(reason);
  }

  /** The next connection is made with the credentials of that time. */
  async hangUp(reason: string): Promise<void> {
    const connection = this.#current?.connection;
    connection?.close(reason);
    await connection?.closed;
  }

  close(): void {
    this.#closing.abort(new Failure("unreachable", "claw-acp is closing."));
    clearTimeout(this.#timer);
  }

  #connected(): Promise<Established> {
    if (this.#current) return Promise.resolve(this.#current);
    if (this.#lockout && Date.now() < this.#lockout.retryAt) return Promise.reject(this.#lockout);
    return this.#attempt ??= this.#open().finally(() => this.#attempt = undefined);
  }

  async #open(): Promise<Established> {
    clearTimeout(this.#timer);
    await this.#suspension;
    try {
      const established = await this.connect(
        (frame) => this.#tell((each) => each.onEvent?.(frame)),
        this.#closing.signal,
        () => this.#tell((each) => each.onHandshake?.()),
      );
      this.log(
        `connected to gateway ${established.hello.server.version} with ${established.hello.auth.scopes.join(", ")}`,
      );
      this.#current = established;
      established.connection.followsSilence = this.#wentSilent;
      this.#wentSilent = false;
      this.#startedAt = Date.now() - (established.hello.snapshot?.uptimeMs ?? 0);
      this.#failures = 0;
      established.connection.closed.then((failure) => this.#lost(failure));
      this.#watch(established, Date.now());
      this.#tell((each) => each.onOnline?.(established.hello));
      return established;
    } catch (error) {
      const failure = error instanceof Failure ? error : new Failure("unreachable", messageOf(error));
      this.#lost(failure);
      throw failure;
    }
  }

  #lost(failure: Failure): void {
    this.#current = undefined;
    clearTimeout(this.#timer);
    if (this.#closing.signal.aborted) return;
    this.log(failure.reason);
    this.#tell((each) => each.onOffline?.(failure));
    if (failure.kind === "credentials") return;
    this.#lockout = failure instanceof RateLimited ? failure : undefined;
    const asked = refusalBehind(failure)?.retryAfterMs;
    const delay = backoffMs(
      this.#failures++,
      Math.random(),
      this.#lockout ? this.#lockout.retryAt - Date.now() : asked,
    );
    this.#timer = setTimeout(() => {
      this.#lockout = undefined; // The clock may have been set back meanwhile.
      this.#connected().catch(() => {});
    }, delay);
  }

  /** `since` is when the present watch began: quiet from before it was not a wait for anything. */
  #watch(established: Established, since: number, probed = false): void {
    clearTimeout(this.#timer);
    const { connection, hello: { policy } } = established;
    const held = this.#holds > 0;
    since = Math.min(since, Date.now()); // The clock may have been set back.
    const silence = Math.min(connection.silentForMs, Date.now() - since);
    // Death takes an unanswered probe, so that time which this process spent suspended does not count as silence.
    if (probed && silence >= (held ? DEAD_AFTER_MS : policy.tickIntervalMs * MISSED_TICKS)) {
      this.#wentSilent = true;
      return connection.close("the line went silent");
    }
    const suspect = silence >= (held ? PROBE_AFTER_MS : policy.tickIntervalMs * (MISSED_TICKS - 1));
    // Any reply proves that the line is alive, a refusal too. This call is among the cheapest.
    if (suspect && !probed) connection.request("last-heartbeat", {}).catch(() => {});
    const interval = held ? WATCH_INTERVAL_MS : policy.tickIntervalMs / 2;
    this.#timer = setTimeout(() => this.#watch(established, since, suspect), interval);
  }

  /** One listener's fault must not keep the news from the others, nor stop the link from coming back. */
  #tell(notify: (listener: GatewayListener) => void): void {
    for (const listener of this.#listeners) {
      try {
        notify(listener);
      } catch (error) {
        this.log(`a listener failed: ${messageOf(error)}`);
      }
    }
  }
}
