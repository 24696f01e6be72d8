/** Text from stdin: all of it at once, or a line at a time. */
import { Failure } from "../common/errors.ts";
import { LONGEST_PROMPT_BYTES, PROMPT_LIMIT_TEXT } from "../common/limits.ts";
import { exactText, notText } from "../common/text_file.ts";
import type { Output, Style } from "./output.ts";

/** More than this cannot fit a prompt: a UTF-16 unit takes at most three bytes, and so does a byte order mark. */
const MOST_BYTES = 3 * (LONGEST_PROMPT_BYTES + 1);

const tooLong = (subject: string) =>
  new Failure("usage", `${subject} on stdin is over the limit of ${PROMPT_LIMIT_TEXT}.`, "Shorten it.");

export async function stdinText(): Promise<string> {
  if (Deno.stdin.isTerminal()) console.error("Type the text, then Ctrl-D.");
  return await textOfStream(Deno.stdin.readable);
}

export async function textOfStream(stream: ReadableStream<Uint8Array<ArrayBuffer>>): Promise<string> {
  const pieces = [];
  let size = 0;
  for await (const piece of stream) {
    if ((size += piece.length) > MOST_BYTES) throw tooLong("The text");
    pieces.push(piece);
  }
  const text = exactText(await new Blob(pieces).bytes());
  if (text === undefined) throw notText("The text on stdin");
  if (text.length > LONGEST_PROMPT_BYTES) throw tooLong("The text");
  return text;
}

/** Lines from the user, with the terminal's own line editing. */
export class Keyboard {
  readonly #lines: AsyncIterator<string>;
  /** A line that was waited for and then no longer wanted. It goes to the next question. */
  #coming: Promise<IteratorResult<string>> | undefined;

  constructor(private readonly input: typeof Deno.stdin, private readonly screen: Output) {
    this.#lines = linesOf(input);
  }

  /** Undefined at the end of input, or once `signal` aborts. */
  async ask(question: string, style: Style, signal: AbortSignal): Promise<string | undefined> {
    this.screen.endLine();
    this.screen.write(question, style);
    const [asked, aborted] = [new AbortController(), Promise.withResolvers<undefined>()];
    signal.addEventListener("abort", () => aborted.resolve(undefined), { signal: asked.signal });
    const line = signal.aborted
      ? undefined
      : await Promise.race([this.#coming ??= this.#lines.next(), aborted.promise]);
    asked.abort();
    if (line) this.#coming = undefined;
    if (line?.done === false && this.input.isTerminal()) this.screen.lineWasEnded();
    this.screen.endLine();
    return line?.value;
  }
}

/** A terminal may leave half of an erased character, which is no reason to end the conversation. */
async function* textOf(input: typeof Deno.stdin): AsyncGenerator<string> {
  try {
    yield* input.readable.pipeThrough(new TextDecoderStream("utf-8", { fatal: !input.isTerminal() }));
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
    const remedy = 'Convert it from its encoding, as with "iconv -f WINDOWS-1252 -t UTF-8".';
    throw new Failure("usage", "The text on stdin is not UTF-8.", remedy);
  }
}

async function* linesOf(input: typeof Deno.stdin): AsyncGenerator<string> {
  let partial = "";
  for await (const text of textOf(input)) {
    // A CR at the end may be half of a CRLF.
    const lines = (partial + text).split(/\r?\n|\r(?!$)/);
    partial = lines.pop() ?? "";
    yield* lines;
    if (partial.length > LONGEST_PROMPT_BYTES) throw tooLong("A line");
  }
  if (partial) yield partial;
}
