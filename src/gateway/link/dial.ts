/** Opens the WebSocket, by whatever way the target asks for. */
import type { GatewayTarget } from "../target.ts";
import type { Socket, SocketListener } from "./connection.ts";
import { type Obstacle, obstacleIn } from "./obstacle.ts";

/** `onObstacle` is told before `onClose`, when something other than the gateway is in the way. */
export type Dialer = (listener: SocketListener, onObstacle: (obstacle: Obstacle) => void) => Socket;

export async function dialerFor(target: GatewayTarget): Promise<Dialer> {
  return target.fingerprint ? (await import("./pinned_dial.ts")).pinnedDialer(target) : nativeDialer(target);
}

function nativeDialer(target: GatewayTarget): Dialer {
  const { url, headers, caCerts, proxy } = target;
  return ({ onText, onClose }, onObstacle) => {
    // Deno would repeat a refused upgrade over HTTP/2, and report that second failure in place of the status.
    const client = url.startsWith("wss:") || proxy
      ? Deno.createHttpClient({ caCerts, http2: false, proxy: proxy ? { url: proxy } : undefined })
      : undefined;
    const socket = new WebSocket(url, { headers, client });
    socket.onmessage = ({ data }) => typeof data === "string" && onText(data);
    socket.onerror = (event) => {
      const reason = event instanceof ErrorEvent ? withoutPrefixes(event.message) : "it failed";
      const obstacle = obstacleIn(reason, target);
      if (obstacle) onObstacle(obstacle);
      onClose(reason);
    };
    socket.onclose = ({ code, reason }) => {
      client?.close();
      onClose(`the connection closed (${reason || `code ${code}`})`);
    };
    return socket;
  };
}

function withoutPrefixes(message: string): string {
  return message.replace(/^(\w*Error: |failed to connect to WebSocket: )+/, "");
}
