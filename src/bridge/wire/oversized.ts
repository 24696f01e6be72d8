/** Keeps a line that is too long to hold from ending the connection, and with it every session. */

export const LONGEST_LINE_BYTES = 32 * 2 ** 20;

/** The request that stands in for such a line. Its handler refuses it in words. */
export const OVERSIZED_METHOD = "_claw-acp/oversized";

const NEWLINE = 0x0a;
/** An editor writes the id before or after the params, so it is within this many bytes of one end. */
const EDGE_BYTES = 256;
const ID = String.raw`"id"\s*:\s*(-?\d+|"[^"\\]*")`;

export function replaceOversizedLines(limit = LONGEST_LINE_BYTES): TransformStream<Uint8Array, Uint8Array> {
  let parts: Uint8Array[] = [];
  let bytes = 0;
  let [head, tail] = ["", ""];
  const decode = (edge: Uint8Array) => new TextDecoder().decode(edge);

  const add = (part: Uint8Array) => {
    if (bytes < EDGE_BYTES) head += decode(part.subarray(0, EDGE_BYTES));
    tail = (tail + decode(part.subarray(-EDGE_BYTES))).slice(-EDGE_BYTES);
    bytes += part.length;
    if (bytes <= limit) parts.push(part);
    else parts = [];
  };
  const endLine = (output: TransformStreamDefaultController<Uint8Array>) => {
    if (bytes > limit) output.enqueue(standIn(head, tail, bytes));
    for (const part of parts) output.enqueue(part);
    [parts, bytes, head, tail] = [[], 0, "", ""];
  };

  return new TransformStream({
    transform(chunk, output) {
      for (let end; (end = chunk.indexOf(NEWLINE) + 1) > 0; chunk = chunk.subarray(end)) {
        add(chunk.subarray(0, end));
        endLine(output);
      }
      if (chunk.length > 0) add(chunk);
    },
    flush: endLine,
  });
}

function standIn(head: string, tail: string, bytes: number): Uint8Array {
  const id = head.match(new RegExp(`^\\s*\\{[^{]*?${ID}`))?.[1] ?? tail.match(new RegExp(`${ID}[^}]*\\}\\s*$`))?.[1];
  const isReply = /^\s*\{[^{]*"result"/.test(head);
  const body = isReply
    ? { error: { code: -32602, message: `The reply has ${bytes} bytes, which is more than claw-acp takes.` } }
    : { method: OVERSIZED_METHOD, params: { bytes } };
  const frame = { jsonrpc: "2.0", id: id?.startsWith('"') ? id.slice(1, -1) : Number(id ?? NaN), ...body };
  return new TextEncoder().encode(`${JSON.stringify(frame)}\n`);
}
