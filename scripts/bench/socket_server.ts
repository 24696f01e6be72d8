import { once } from "node:events";
import type { AddressInfo } from "node:net";
// @ts-types="@types/ws"
import { type WebSocket, WebSocketServer } from "ws";

/** The fields of a client's call that the benchmarks read. */
export interface Call {
  id: string;
  method: string;
  params: {
    key: string;
    sessionKey: string;
    idempotencyKey: string;
    message: string;
    limit: number;
    offset: number;
    artifactId: string;
  };
}

export interface SocketServer extends Disposable {
  url: string;
}

/** It uses `ws` because Deno's own socket cannot say when a frame has left. */
export async function serveSockets(accept: (socket: WebSocket) => void): Promise<SocketServer> {
  const server = new WebSocketServer({ host: "127.0.0.1", port: 0 });
  server.on("connection", (socket) => accept(socket.on("error", () => socket.terminate())));
  await once(server, "listening");
  return { url: `ws://127.0.0.1:${(server.address() as AddressInfo).port}`, [Symbol.dispose]: () => server.close() };
}

/** Resolves once the system has taken the text, so a sender that waits for it goes at the reader's pace. */
export function sendText(socket: WebSocket, text: string): Promise<void> {
  return new Promise((resolve) => socket.send(text, () => resolve()));
}
