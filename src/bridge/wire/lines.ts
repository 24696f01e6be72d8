/** Splits the editor's input into lines. One that is too long to hold must not end the connection, or any session. */

export const LONGEST_LINE_BYTES = 32 * 2 ** 20;

/** The request that stands in for such a line. Its handler refuses it in words. */
export const OVERSIZED_METHOD = "_claw-acp/oversized";

const NEWLINE = 0x0a;
/** An editor writes the id before or after the params, so it is within this many characters of one end. */
const EDGE_CHARS = 256;
const ID = String.raw`"id"\s*:\s*(-?\d+|"[^"\\]*")`;

export async function* linesOf(input: AsyncIterable<Uint8Array>, limit = LONGEST_LINE_BYTES): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  let [text, bytes] = ["", 0];

  const add = (part: Uint8Array) => {
    text += decoder.decode(part, { stream: true });
    bytes += part.length;
    if (bytes > limit && text.length > 2 * EDGE_CHARS) text = text.slice(0, EDGE_CHARS) + text.slice(-EDGE_CHARS);
  };
  const endLine = () => {
    const line = bytes > limit ? standIn(text.slice(0, EDGE_CHARS), text.slice(-EDGE_CHARS), bytes) : text;
    [text, bytes] = ["", 0];
    return line;
  };

  for await (let chunk of input) {
    for (let end; (end = chunk.indexOf(NEWLINE) + 1) > 0; chunk = chunk.subarray(end)) {
      add(chunk.subarray(0, end));
      yield endLine();
    }
    add(chunk);
  }
  if (bytes > 0) yield endLine();
}

function standIn(head: string, tail: string, bytes: number): string {
  const id = head.match(new RegExp(`^\\s*\\{[^{]*?${ID}`))?.[1] ?? tail.match(new RegExp(`${ID}[^}]*\\}\\s*$`))?.[1];
  const isReply = /^\s*\{[^{]*"result"/.test(head);
  const body = isReply
    ? { error: { code: -32602, message: `The reply has ${bytes} bytes, which is more than claw-acp takes.` } }
    : { method: OVERSIZED_METHOD, params: { bytes } };
  return JSON.stringify({ jsonrpc: "2.0", id: id?.startsWith('"') ? id.slice(1, -1) : Number(id ?? NaN), ...body });
}
