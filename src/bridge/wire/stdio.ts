import { ndJsonStream, type Stream } from "@agentclientprotocol/sdk/unstable";
import { forgiven } from "./forgive.ts";
import { LONGEST_LINE_BYTES, replaceOversizedLines } from "./oversized.ts";

/** The editor's end of the bridge, as a stream of messages. */
export function editorStream(output: WritableStream<Uint8Array>, input: ReadableStream<Uint8Array>): Stream {
  const { readable, writable } = ndJsonStream(output, input.pipeThrough(replaceOversizedLines()), {
    maxMessageBytes: LONGEST_LINE_BYTES,
  });
  return {
    writable,
    readable: readable.pipeThrough(new TransformStream({ transform: (each, out) => out.enqueue(forgiven(each)) })),
  };
}
