/** Opens the WebSocket, by whatever way the target asks for. */
import { messageOf } from "../../common/errors.ts";
import { type GatewayTarget, isLoopback } from "../target.ts";
import type { Dialer } from "./connection.ts";
import { dialErrorIn, needsTls } from "./dial_error.ts";

const TLS_PROBE_MS = 1_000;

export async function dialerFor(target: GatewayTarget): Promise<Dialer> {
  if (!target.fingerprint && !needsNoDelay(target)) return nativeDialer(target);
  const dialer = await (await import("./node_dial.ts")).nodeDialer(target);
  return target.fingerprint ? dialer : orElse(dialer, nativeDialer(target));
}

/**
 * Deno's WebSocket keeps Nagle's rule on. So the second of two calls waits a round trip for the first, and a frame of
 * over 1 KB waits that and 40 ms for its own header. The other dial takes longer to load, which pays on any real line.
 */
export function needsNoDelay({ url, proxy, sendsMuch = false }: GatewayTarget): boolean {
  return !proxy && (sendsMuch || !isLoopback(new URL(url).hostname));
}

/** The native dial trusts the system's certificates, and knows the remedy for each fault. */
function orElse(first: Dialer, second: Dialer): Dialer {
  return (listener, onDialError) => {
    let stage: "trying" | "open" | "over" = "trying";
    const tried = first({
      onText(text) {
        stage = "open";
        listener.onText(text);
      },
      onBytes: listener.onBytes,
      onClose(reason) {
        if (stage === "open") listener.onClose(reason);
        if (stage !== "trying") return;
        stage = "over";
        tried.close();
        socket = second(listener, onDialError);
      },
    }, () => {});
    let socket = tried;
    return {
      send: (text) => socket.send(text),
      close() {
        stage = "over";
        socket.close();
      },
    };
  };
}

/** Undefined where the runtime's own will do. The caller closes it. */
export function httpClientFor({ url, caCerts, proxy }: GatewayTarget): Deno.HttpClient | undefined {
  if (!url.startsWith("wss:") && !proxy) return undefined;
  return Deno.createHttpClient({ caCerts, http2: false, proxy: proxy ? { url: proxy } : undefined });
}

function nativeDialer(target: GatewayTarget): Dialer {
  const { url, headers, proxy } = target;
  const secure = url.startsWith("wss:");

  return ({ onText, onClose }, onDialError) => {
    const client = httpClientFor(target);
    const socket = new WebSocket(url, { headers, client });
    const closing = new AbortController();
    let opened = false;
    socket.onopen = () => opened = true;
    socket.onmessage = ({ data }) => typeof data === "string" && onText(data);
    socket.onclose = ({ code, reason }) => onClose(`the connection closed (${reason || `code ${code}`})`);
    socket.onerror = async (event) => {
      socket.onclose = null;
      const reported = event instanceof ErrorEvent ? withoutPrefixes(event.message) : "it failed";
      if (opened) return onClose(reported);
      const reason = secure ? await whyNoUpgrade(target, client, closing.signal) : reported;
      const isTlsPort = !secure && !proxy && mayBeTls(reason) && await speaksTls(url, closing.signal);
      const dialError = isTlsPort ? needsTls(target) : dialErrorIn(reason, target);
      if (dialError) onDialError(dialError);
      onClose(inPlainWords(reason));
    };
    return {
      send: (text) => socket.send(text),
      close() {
        closing.abort();
        socket.close();
        client?.close();
      },
    };
  };
}

/** Over TLS, Deno follows a failed upgrade with one in HTTP/2, and reports only that. Asking again shows the cause. */
async function whyNoUpgrade(
  { url, headers }: GatewayTarget,
  client: Deno.HttpClient | undefined,
  signal: AbortSignal,
): Promise<string> {
  const upgrade = {
    connection: "Upgrade",
    upgrade: "websocket",
    "sec-websocket-version": "13",
    "sec-websocket-key": crypto.getRandomValues(new Uint8Array(16)).toBase64(),
  };
  try {
    const request = { client, signal, headers: { ...headers, ...upgrade }, redirect: "manual" } as const;
    const { status, body } = await fetch(url.replace(/^ws/, "http"), request);
    await body?.cancel();
    return status === 101 ? "the first try failed" : `Invalid status code: ${status}`;
  } catch (error) {
    return causeOf(error);
  }
}

/** To plain text, a TLS port hangs up, sends an alert that is no HTTP, or answers 400. */
function mayBeTls(reason: string): boolean {
  return /connection (closed|error|reset)|invalid HTTP|status code: 400/i.test(reason);
}

/** Sends neither the address's path and query nor any header, since the other end is not yet known. */
async function speaksTls(url: string, closing: AbortSignal): Promise<boolean> {
  const { hostname, port } = new URL(url);
  const signal = AbortSignal.any([closing, AbortSignal.timeout(TLS_PROBE_MS)]);
  try {
    await fetch(`https://${hostname}:${port || 80}`, { method: "HEAD", redirect: "manual", signal });
    return true;
  } catch (error) {
    return /certificate|fatal alert/i.test(causeOf(error));
  }
}

/** The runtime's phrase for a port that is closed or out of reach. Over TLS, the system's own cause follows it. */
function inPlainWords(reason: string): string {
  return reason.replace(/^tcp connect error/, "nothing answers there");
}

function causeOf(error: unknown): string {
  return withoutPrefixes(messageOf(error instanceof Error && error.cause || error));
}

/** One of these prefixes quotes the address, whose query may hold a secret. */
function withoutPrefixes(message: string): string {
  return message.replace(
    /^(\w*Error: |failed to connect to WebSocket: |error sending request .*?\): |client error \(\w+\): )+/,
    "",
  );
}
