import { Failure } from "../../errors.ts";

/** No prompt may be longer, so reading on would only fill memory. */
const LONGEST_CHARS = 2 * 2 ** 20;

export async function stdinText(): Promise<string> {
  if (Deno.stdin.isTerminal()) console.error("Type the text, then Ctrl-D.");
  let text = "";
  for await (const piece of Deno.stdin.readable.pipeThrough(new TextDecoderStream())) {
    text += piece;
    if (text.length <= LONGEST_CHARS) continue;
    throw new Failure("usage", `The text on stdin is over the limit of ${LONGEST_CHARS} bytes (2 MiB).`, "Shorten it.");
  }
  return text;
}
