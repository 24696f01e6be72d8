/** One socket, from its opening to its close: requests matched to replies, deadlines, and a watch for silence. */
import { Failure, sentence } from "../../common/errors.ts";
import { type EventFrame, GatewayRpcError, parseFrame } from "./frames.ts";
import type { DialError } from "./dial_error.ts";
import { challenge } from "./handshake.ts";
import { isLarge, replyChars, slowLineMs } from "./large_frames.ts";

/** What a connection needs of a WebSocket. */
export interface Socket {
  send(text: string): void;
  close(): void;
}

export interface SocketListener {
  onText(text: string): void;
  /** Comes before the `onText` of the frames that the bytes complete. Deno's own WebSocket cannot tell of it. */
  onBytes(count: number): void;
  onClose(reason: string): void;
}

/** `onDialError` is called before `onClose`, when something other than the gateway is in the way. */
export type Dialer = (listener: SocketListener, onDialError: (error: DialError) => void) => Socket;

export type Dial = (listener: SocketListener) => Socket;

export interface ConnectionOptions {
  address: string;
  secrets: readonly string[];
  dial: Dial;
  onEvent(frame: EventFrame): void;
}

const REQUEST_DEADLINE_MS = 60_000;

export class Connection {
  readonly #options: ConnectionOptions;
  readonly #socket: Socket;
  readonly #waiting = new Map<string, { method: string; busyMs: number; reply: PromiseWithResolvers<unknown> }>();
  readonly #closed = Promise.withResolvers<Failure>();
  #failure: Failure | undefined;
  #lastId = 0;
  #lastSeq: number | undefined;
  #heardAt = Date.now();
  /** Large frames take the line one after another, so each one's time counts from the last that was sent or has come. */
  #busySince = 0;
  /** What has come of the next frame. */
  #partialBytes = 0;
  #clockLeadMs = 0;
  /** A larger frame would make the gateway close the socket, and so disturb every session. */
  maxPayload = Infinity;
  /** The connection before this one went silent, perhaps behind a few rows that were far larger than most. */
  followsSilence = false;

  constructor(options: ConnectionOptions) {
    this.#options = options;
    this.#socket = options.dial({
      onText: (text) => this.#receive(text),
      onBytes: (count) => {
        this.#heardAt = Date.now();
        this.#partialBytes += count;
      },
      onClose: (reason) => this.close(reason),
    });
  }

  /** Resolves with the failure that every open and later request gets. */
  get closed(): Promise<Failure> {
    return this.#closed.promise;
  }

  /** The time by the gateway's clock. */
  get now(): number {
    return Date.now() + this.#clockLeadMs;
  }

  get silentForMs(): number {
    // The clock may have been set back.
    this.#heardAt = Math.min(this.#heardAt, Date.now());
    return Date.now() - Math.max(this.#heardAt, this.#busyUntil);
  }

  /** Until then, a large frame may be in the way. */
  get #busyUntil(): number {
    const busyMs = Math.max(0, ...this.#waiting.values().map(({ busyMs }) => busyMs));
    return busyMs && this.#busySince + busyMs;
  }

  async request(method: string, params: unknown, deadlineMs = REQUEST_DEADLINE_MS): Promise<unknown> {
    if (this.#failure) throw this.#failure;
    const id = String(++this.#lastId);
    const text = JSON.stringify({ type: "req", id, method, params });
    this.#checkSize(text);
    const reply = Promise.withResolvers<unknown>();
    const busyMs = slowLineMs(text.length + replyChars(method, params, this.followsSilence));
    if (busyMs) this.#busySince = Date.now();
    const expire = () => {
      const isBusy = isLarge(this.#partialBytes) || Date.now() < this.#busyUntil;
      if (isBusy) return void (timer = setTimeout(expire, deadlineMs));
      const late = `The gateway at ${this.#options.address} did not answer ${method} in ${deadlineMs / 1000} s.`;
      reply.reject(new Failure("unreachable", late, "Try again."));
    };
    let timer = setTimeout(expire, deadlineMs);
    this.#waiting.set(id, { method, busyMs, reply });
    try {
      this.#socket.send(text);
      return await reply.promise;
    } finally {
      clearTimeout(timer);
      this.#waiting.delete(id);
    }
  }

  close(reason: string): void {
    if (this.#failure) return;
    this.#failure = new Failure(
      "unreachable",
      `Cannot reach the gateway at ${this.#options.address}: ${sentence(reason)}`,
      'Start it with "openclaw gateway", or check --url.',
    );
    this.#socket.close();
    for (const { reply } of this.#waiting.values()) reply.reject(this.#failure);
    this.#closed.resolve(this.#failure);
  }

  #checkSize(text: string): void {
    // One UTF-16 unit takes at most three bytes, so nearly every frame passes without being encoded twice.
    const bytes = text.length * 3 <= this.maxPayload ? 0 : new TextEncoder().encode(text).length;
    if (bytes <= this.maxPayload) return;
    const reason = `The message takes ${bytes} bytes, and the gateway's limit is ${this.maxPayload} bytes.`;
    throw new Failure("invalid", reason, "Send fewer or smaller attachments.");
  }

  #receive(text: string): void {
    if (this.#failure) return;
    this.#heardAt = Date.now();
    this.#partialBytes = 0;
    if (isLarge(text.length)) this.#busySince = this.#heardAt;
    const frame = parseFrame(text);
    if (frame?.type === "event") return this.#receiveEvent(frame);
    const waiter = frame && this.#waiting.get(frame.id);
    if (!waiter) return;
    if (frame.ok) return waiter.reply.resolve(frame.payload);
    const error = frame.error ?? { code: "UNKNOWN", message: "it gave no reason" };
    waiter.reply.reject(new GatewayRpcError(waiter.method, error, this.#options.secrets));
  }

  /**
   * Unlike the `seq` inside a payload, a frame's own counts the events of one socket. It skips only where the gateway
   * has dropped events for a client that reads too slowly. Hanging up has everyone catch up, as after any other loss.
   */
  #receiveEvent(frame: EventFrame): void {
    const { event, payload, seq } = frame;
    const greetedAt = event === "connect.challenge" ? challenge.safeParse(payload).data?.ts : undefined;
    if (greetedAt !== undefined) this.#clockLeadMs = greetedAt - Date.now();
    if (seq !== undefined) {
      const expected = (this.#lastSeq ?? seq - 1) + 1;
      if (seq < expected) return;
      if (seq > expected) return this.close("some of its events were lost");
      this.#lastSeq = seq;
    }
    this.#options.onEvent(frame);
  }
}
