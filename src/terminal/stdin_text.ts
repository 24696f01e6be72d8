import { Failure } from "../common/errors.ts";
import { LONGEST_PROMPT_BYTES, PROMPT_LIMIT_TEXT } from "../common/limits.ts";
import { exactText, notText } from "../common/text_file.ts";

/** More than this cannot fit a prompt: a UTF-16 unit takes at most three bytes, and so does a byte order mark. */
const MOST_BYTES = 3 * (LONGEST_PROMPT_BYTES + 1);

export async function stdinText(): Promise<string> {
  if (Deno.stdin.isTerminal()) console.error("Type the text, then Ctrl-D.");
  return await textOfStream(Deno.stdin.readable);
}

export async function textOfStream(stream: ReadableStream<Uint8Array<ArrayBuffer>>): Promise<string> {
  const tooLong = () =>
    new Failure("usage", `The text on stdin is over the limit of ${PROMPT_LIMIT_TEXT}.`, "Shorten it.");
  const pieces = [];
  let size = 0;
  for await (const piece of stream) {
    if ((size += piece.length) > MOST_BYTES) throw tooLong();
    pieces.push(piece);
  }
  const text = exactText(await new Blob(pieces).bytes());
  if (text === undefined) throw notText("The text on stdin");
  if (text.length > LONGEST_PROMPT_BYTES) throw tooLong();
  return text;
}
