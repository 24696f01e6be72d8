import type { Dial } from "./connection.ts";
import type { GatewayTarget } from "../target.ts";

/** How to open a socket to `target`. */
export function dialerFor(target: GatewayTarget): Promise<Dial> {
  return Promise.resolve(({ onText, onClose }) => {
    const socket = new WebSocket(target.url);
    socket.onmessage = ({ data }) => typeof data === "string" && onText(data);
    socket.onerror = (event) => onClose(event instanceof ErrorEvent ? withoutPrefixes(event.message) : "it failed");
    socket.onclose = ({ code, reason }) => onClose(`the connection closed (${reason || `code ${code}`})`);
    return socket;
  });
}

function withoutPrefixes(message: string): string {
  return message.replace(/^(\w*Error: |failed to connect to WebSocket: )+/, "");
}
