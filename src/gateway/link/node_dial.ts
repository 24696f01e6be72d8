/** Dials with `node:net`, `node:tls` and `ws`, which unlike Deno's WebSocket can pin, send at once and tell of bytes. */
import { createHash } from "node:crypto";
import { once } from "node:events";
import { request } from "node:http";
import { connect, isIP, type Socket } from "node:net";
import process from "node:process";
import * as tls from "node:tls";
// @ts-types="@types/ws"
import type { WebSocket } from "ws";
import { messageOf } from "../../common/errors.ts";
import { percentDecoded } from "../../common/percent.ts";
import { bareHost, type GatewayTarget } from "../target.ts";
import type { Dialer } from "./connection.ts";
import { DialError, dialErrorIn, wrongPin } from "./dial_error.ts";

/** As it loads, `ws` looks at two variables, which the sandbox forbids. Set, they keep it from seeking native addons. */
async function loadWs() {
  const { env } = process;
  process.env = { WS_NO_BUFFER_UTIL: "1", WS_NO_UTF_8_VALIDATE: "1" };
  try {
    // @ts-types="@types/ws"
    return await import("ws");
  } finally {
    process.env = env;
  }
}

let loading: ReturnType<typeof loadWs> | undefined;

export async function nodeDialer(target: GatewayTarget): Promise<Dialer> {
  const ws = await (loading ??= loadWs());
  return ({ onText, onBytes, onClose }, onDialError) => {
    const closing = new AbortController();
    let socket: WebSocket | undefined;
    const fail = (error: unknown) => {
      const dialError = error instanceof DialError ? error : dialErrorIn(messageOf(error), target);
      if (dialError) onDialError(dialError);
      onClose(messageOf(error));
    };
    // The upgrade request holds the headers and the query, so it is not even built until the pin has matched.
    (target.fingerprint ? verifiedStream : directStream)(target, closing.signal).then((stream) => {
      socket = new ws.WebSocket(target.url, {
        headers: target.headers,
        perMessageDeflate: false,
        createConnection: () => stream,
      });
      socket.on("open", () => stream.prependListener("data", ({ length }) => onBytes(length)));
      socket.on("message", (data, isBinary) => isBinary || onText(data.toString()));
      socket.on("error", fail);
      socket.on("close", (code, reason) => onClose(`the connection closed (${reason.toString() || `code ${code}`})`));
    }).catch(fail);
    return { send: (text) => socket?.send(text), close: () => closing.abort() };
  };
}

export interface HttpReply {
  status: number;
  body: AsyncIterable<Uint8Array> | null;
}

/** Like the upgrade, the request is built only once the pin has matched. */
export async function pinnedGet(target: GatewayTarget, url: URL, signal: AbortSignal): Promise<HttpReply> {
  const stream = await verifiedStream(target, signal);
  const headers = { host: url.host, ...target.headers };
  const asking = request({ path: url.pathname + url.search, headers, createConnection: () => stream });
  asking.on("error", () => {}); // The wait below gets the error too, or else the body does.
  const [reply] = await once(asking.end(), "response", { signal });
  return { status: reply.statusCode, body: reply };
}

async function directStream({ url: address, caCerts }: GatewayTarget, signal: AbortSignal): Promise<Socket> {
  const url = new URL(address);
  const isSecure = url.protocol === "wss:";
  const [host, port] = [bareHost(url), Number(url.port || (isSecure ? 443 : 80))];
  const stream = isSecure
    ? tls.connect({ host, port, servername: isIP(host) ? "" : host, ca: caCerts })
    : connect(port, host);
  stream.on("error", () => {}); // Whoever uses the stream at that moment gets the error too.
  signal.addEventListener("abort", () => stream.destroy());
  await once(stream, isSecure ? "secureConnect" : "connect", { signal });
  return stream.setNoDelay();
}

async function verifiedStream(target: GatewayTarget, signal: AbortSignal): Promise<tls.TLSSocket> {
  const url = new URL(target.url);
  const [host, port] = [bareHost(url), Number(url.port || 443)];
  const socket = target.proxy ? await tunnel(new URL(target.proxy), `${url.hostname}:${port}`, signal) : undefined;
  const stream = tls.connect({ host, port, socket, servername: isIP(host) ? "" : host, rejectUnauthorized: false });
  stream.on("error", () => {}); // Whoever uses the stream at that moment gets the error too.
  signal.addEventListener("abort", () => stream.destroy());
  await once(stream, "secureConnect", { signal });
  const presented = createHash("sha256").update(stream.getPeerCertificate().raw).digest("hex");
  if (presented !== target.fingerprint) throw wrongPin(target, presented);
  return stream.setNoDelay();
}

async function tunnel(proxy: URL, authority: string, signal: AbortSignal): Promise<Socket> {
  const secure = proxy.protocol === "https:";
  const address = { host: bareHost(proxy), port: Number(proxy.port || (secure ? 443 : 80)) };
  const login = new TextEncoder().encode(percentDecoded(`${proxy.username}:${proxy.password}`)).toBase64();
  const asking = request({
    method: "CONNECT",
    path: authority,
    headers: { host: authority, ...proxy.username && { "proxy-authorization": `Basic ${login}` } },
    createConnection: () => secure ? tls.connect(address) : connect(address),
    signal,
  }).end();
  const [{ statusCode }, socket] = await once(asking, "connect");
  if (statusCode === 200) return socket;
  socket.destroy();
  throw new Error(`it answered HTTP ${statusCode}`);
}
