/** The SDK's HTTP transports read a message of any size. */
import type { FetchLike } from "@modelcontextprotocol/client";
import { byteLimit } from "../../common/byte_limit.ts";
import { LONGEST_MESSAGE_MIB } from "./mcp_stdio.ts";

/** The SDK would wait for the rest of a stream that has failed, so `onTooLarge` has to end the server. */
export function limitedFetch(onTooLarge: (error: Error) => void): FetchLike {
  function tooLarge(): Error {
    const error = new Error(`It sent a message of over ${LONGEST_MESSAGE_MIB} MiB`);
    onTooLarge(error);
    return error;
  }
  return async (url, init) => {
    const response = await fetch(url, init);
    if (!response.body) return response;
    const hasEvents = /^text\/event-stream/i.test(response.headers.get("content-type") ?? "");
    const limit = byteLimit(LONGEST_MESSAGE_MIB * 2 ** 20, tooLarge, hasEvents ? eventEnds() : undefined);
    return new Response(response.body.pipeThrough(limit), response);
  };
}

/** A blank line ends an event, and may straddle two chunks. */
function eventEnds(): (chunk: Uint8Array) => boolean {
  const decoder = new TextDecoder();
  let text = "";
  return (chunk) => /\n\r?\n|\r\r/.test(text = text.slice(-2) + decoder.decode(chunk));
}
