/** Splits the editor's input into lines. One that is too long to hold must not end the connection, or any session. */

export const LONGEST_LINE_BYTES = 32 * 2 ** 20;

/** What is kept of such a line: enough to refuse it. */
export interface LongLine {
  bytes: number;
  id: string | number | null;
  isReply: boolean;
}

const NEWLINE = 0x0a;
/** An editor writes the id before or after the params, so it is within this many characters of one end. */
const EDGE_CHARS = 256;
const ID = String.raw`"id"\s*:\s*(-?\d+|"[^"\\]*")`;

/** In place of `readable`, since loading web streams would hold up the answer to `initialize`. */
export async function* chunksOf(input: Pick<typeof Deno.stdin, "read">): AsyncGenerator<Uint8Array> {
  const buffer = new Uint8Array(2 ** 16);
  for (let count; (count = await input.read(buffer)) !== null;) yield buffer.slice(0, count);
}

export async function* linesOf(
  input: AsyncIterable<Uint8Array>,
  limit = LONGEST_LINE_BYTES,
): AsyncGenerator<string | LongLine> {
  const decoder = new TextDecoder();
  let [text, bytes] = ["", 0];

  const add = (part: Uint8Array) => {
    text += decoder.decode(part, { stream: true });
    bytes += part.length;
    if (bytes > limit && text.length > 2 * EDGE_CHARS) text = text.slice(0, EDGE_CHARS) + text.slice(-EDGE_CHARS);
  };
  const endLine = () => {
    const line = bytes > limit ? longLine(text.slice(0, EDGE_CHARS), text.slice(-EDGE_CHARS), bytes) : text;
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

function longLine(head: string, tail: string, bytes: number): LongLine {
  const id = head.match(new RegExp(`^\\s*\\{[^{]*?${ID}`))?.[1] ?? tail.match(new RegExp(`${ID}[^}]*\\}\\s*$`))?.[1];
  const isReply = /^\s*\{[^{]*"result"/.test(head);
  return { bytes, isReply, id: id === undefined ? null : id.startsWith('"') ? id.slice(1, -1) : Number(id) };
}
