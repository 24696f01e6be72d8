/** Gets a file from the gateway's own address, by the same way as the socket. */
import { byteLimit } from "../../common/byte_limit.ts";
import { Failure } from "../../common/errors.ts";
import { sizeText } from "../../turn/files.ts";
import type { GatewayTarget } from "../target.ts";
import { httpClientFor } from "./dial.ts";
import type { HttpReply } from "./node_dial.ts";

export type Download = (path: string, mostBytes: number, signal: AbortSignal) => Promise<Uint8Array>;

export const tooLarge = (mostBytes: number): Failure =>
  new Failure("invalid", `it is over the limit of ${sizeText(mostBytes)}`);

/** `path` holds a ticket and the runtime's errors quote it, so none of their words is passed on. */
export function downloaderFor(target: GatewayTarget): Download {
  return async (path, mostBytes, signal) => {
    const url = addressOf(target, path);
    const done = new AbortController();
    try {
      const get = target.fingerprint ? (await import("./node_dial.ts")).pinnedGet : nativeGet;
      const { status, body } = await get(target, url, AbortSignal.any([signal, done.signal]));
      if (status !== 200) throw new Failure("failed", `the gateway's address answered HTTP ${status}`);
      const limited = ReadableStream.from(body ?? []).pipeThrough(byteLimit(mostBytes, () => tooLarge(mostBytes)));
      return await new Response(limited).bytes();
    } catch (error) {
      throw error instanceof Failure && error.kind !== "unreachable"
        ? error
        : new Failure("failed", "the download from the gateway's address failed");
    } finally {
      done.abort();
    }
  };
}

/** A reverse proxy may demand the socket's path and query of every request. */
export function addressOf(target: GatewayTarget, path: string): URL {
  const url = new URL(target.url.replace(/^ws/, "http"));
  const given = URL.parse(path, url.origin);
  if (given?.origin !== url.origin) throw new Failure("failed", "it is at an address other than the gateway's");
  const prefix = url.pathname.replace(/\/+$/, "");
  url.pathname = given.pathname.startsWith(`${prefix}/`) ? given.pathname : prefix + given.pathname;
  url.search = [url.search, given.search].map((query) => query.slice(1)).filter(Boolean).join("&");
  return url;
}

function nativeGet(target: GatewayTarget, url: URL, signal: AbortSignal): Promise<HttpReply> {
  signal.throwIfAborted();
  const client = httpClientFor(target);
  signal.addEventListener("abort", () => client?.close());
  return fetch(url, { client, headers: target.headers, signal, redirect: "manual" });
}
