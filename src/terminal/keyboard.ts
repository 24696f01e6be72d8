import { Failure } from "../common/errors.ts";
import type { Output, Style } from "./output.ts";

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
    const lines = (partial + text).split(/\r?\n/);
    partial = lines.pop() ?? "";
    yield* lines;
  }
  if (partial) yield partial;
}
