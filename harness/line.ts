import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { setTimeout as delay } from "node:timers/promises";

export interface Distance {
  roundTripMs: number;
  /** In each direction. */
  bytesPerSecond: number;
}

const SEGMENT_BYTES = 1_460;
/** No bytes stand for the end of the stream, which travels as data does. */
const END = new Uint8Array();

/** A loopback TCP relay to a WebSocket server, which a test can break the way networks do. */
export class Line implements AsyncDisposable {
  /** How many connections were attempted, those that were dropped included. */
  attempts = 0;
  #state: "up" | "cut" | "stalled" = "up";
  readonly #sockets = new Set<Socket>();
  /** What a stall keeps back, in order. */
  #held: (() => void)[] = [];
  readonly #server = createServer((near) => this.#accept(near));
  readonly #target: URL;

  private constructor(targetUrl: string, private readonly distance?: Distance) {
    this.#target = new URL(targetUrl);
  }

  static async open(targetUrl: string, distance?: Distance): Promise<Line> {
    const line = new Line(targetUrl, distance);
    await once(line.#server.listen(0, "127.0.0.1"), "listening");
    return line;
  }

  get url(): string {
    return `${this.#target.protocol}//127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  /** Drops every connection, and each new one until `restore()`. What a stall kept back is lost. */
  cut(): void {
    this.#state = "cut";
    this.hangUp();
  }

  /** Drops the present connections and what a stall kept back of them. New ones fare as before. */
  hangUp(): void {
    this.#held = [];
    for (const socket of this.#sockets) socket.destroy();
  }

  /** Passes on nothing, not even a close, and tells neither end. New connections open and stay silent. */
  stall(): void {
    this.#state = "stalled";
  }

  /** Relays again, starting with what a stall kept back. */
  restore(): void {
    this.#state = "up";
    for (const deliver of this.#held.splice(0)) deliver();
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.cut();
    await new Promise((resolve) => this.#server.close(resolve));
  }

  #accept(near: Socket): void {
    this.attempts++;
    if (this.#state === "cut") return void near.destroy();
    const far = connect(Number(this.#target.port), this.#target.hostname);
    this.#relay(near, far);
    this.#relay(far, near);
  }

  #relay(from: Socket, to: Socket): void {
    const pass = (deliver: () => void) => this.#state === "stalled" ? this.#held.push(deliver) : deliver();
    this.#sockets.add(from.setNoDelay());
    const write = (data: Uint8Array) => pass(() => data.length === 0 ? to.end() : to.write(data));
    const carry = this.distance ? slowed(write, this.distance, to) : write;
    from.on("data", carry);
    from.on("error", () => {}); // "close" follows.
    from.on("close", () => {
      this.#sockets.delete(from);
      carry(END);
    });
  }
}

/** Hands on data in segments, each when it would arrive. What is on its way to a socket that is destroyed is lost. */
function slowed(write: (data: Uint8Array) => void, { roundTripMs, bytesPerSecond }: Distance, to: Socket) {
  let [freeAt, arrived] = [0, Promise.resolve()];
  return (data: Uint8Array) => {
    for (let start = 0; start === 0 || start < data.length; start += SEGMENT_BYTES) {
      const segment = data.subarray(start, start + SEGMENT_BYTES);
      freeAt = Math.max(freeAt, performance.now()) + 1_000 * segment.length / bytesPerSecond;
      const arrivesAt = freeAt + roundTripMs / 2;
      arrived = arrived.then(async () => {
        const leftMs = arrivesAt - performance.now();
        if (!to.destroyed && leftMs > 0) await delay(leftMs);
        if (!to.destroyed) write(segment);
      });
    }
  };
}
