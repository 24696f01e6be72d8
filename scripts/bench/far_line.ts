/** A relay that delays each frame, and counts the round trips and bytes that cross it. */
import { Buffer } from "node:buffer";
// @ts-types="@types/ws"
import { WebSocket } from "ws";

interface Received {
  at: number;
  bytes: number;
  /** Of a reply. */
  askedAt?: number;
}

export interface Crossing {
  ms: number;
  /** The longest chain of calls in which each was made after the one before had its reply. */
  trips: number;
  kb: number;
}

export class FarLine {
  readonly #received: Received[] = [];

  constructor(private readonly gatewayUrl: string, private readonly roundTripMs: number) {}

  readonly accept = (bridge: WebSocket): void => {
    const gateway = new WebSocket(this.gatewayUrl).on("error", () => bridge.terminate());
    const asked = new Map<string, number>();
    const delayed = (pass: (text: string) => void) => (data: unknown) =>
      setTimeout(pass, this.roundTripMs / 2, String(data));
    bridge.on("close", () => gateway.terminate())
      .on("message", (data) => asked.set(JSON.parse(String(data)).id, performance.now()))
      .on("message", delayed((text) => gateway.send(text)));
    gateway.on(
      "message",
      delayed((text) => {
        this.#received.push({
          at: performance.now(),
          bytes: Buffer.byteLength(text),
          askedAt: asked.get(JSON.parse(text).id),
        });
        bridge.send(text);
      }),
    );
  };

  between(from: number, to = performance.now()): Crossing {
    const received = this.#received.filter(({ at, askedAt = at }) => askedAt >= from && at <= to);
    const chains: { at: number; trips: number }[] = [];
    for (const { at, askedAt } of received) {
      if (askedAt === undefined) continue;
      chains.push({ at, trips: 1 + Math.max(0, ...chains.flatMap((each) => each.at <= askedAt ? each.trips : [])) });
    }
    const kb = received.reduce((sum, { bytes }) => sum + bytes, 0) / 1000;
    return { ms: to - from, trips: Math.max(0, ...chains.map(({ trips }) => trips)), kb };
  }
}
