/**
 * An agent's stdio as ACP messages, read no faster than they are taken. The SDK's stream parses all that arrives at once
 * and its connection takes one message at a time, so by itself it would hold all of a flood in memory.
 * @module
 */
import { type AnyMessage, ndJsonStream, type Stream } from "@agentclientprotocol/sdk/unstable";

/** Few messages are parsed at once, since one that waits through two minor collections stays until a major one. */
const SLICE_BYTES = 2_048;

export function pacedStream(output: WritableStream<Uint8Array>, input: ReadableStream<Uint8Array>): Stream {
  const waiting = new TransformStream<AnyMessage, AnyMessage>();
  const queue = waiting.writable.getWriter();
  const gate = new TransformStream<Uint8Array, Uint8Array>({
    async transform(bytes, controller) {
      for (let at = 0; at < bytes.length; at += SLICE_BYTES) {
        await queue.ready;
        controller.enqueue(bytes.subarray(at, at + SLICE_BYTES));
      }
    },
  });
  const parsed = ndJsonStream(output, input.pipeThrough(gate));
  const messages = parsed.readable.getReader();
  queue.closed.catch((reason) => messages.cancel(reason)).catch(() => {});

  async function fill(): Promise<void> {
    let lastTaken: Promise<unknown> | undefined;
    try {
      for (let next; !(next = await messages.read()).done;) lastTaken = queue.write(next.value).catch(() => {});
      await queue.close();
    } catch (error) {
      // An abort drops what still waits.
      await lastTaken;
      await queue.abort(error);
    }
  }
  fill();
  return { readable: waiting.readable, writable: parsed.writable };
}
