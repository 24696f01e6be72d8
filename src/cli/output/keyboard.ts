import type { Screen, Style } from "./screen.ts";

/** Lines from the user, with the terminal's own line editing. */
export class Keyboard {
  readonly #lines: AsyncIterator<string>;
  /** A line that was waited for and then no longer wanted. It goes to the next question. */
  #coming: Promise<IteratorResult<string>> | undefined;

  constructor(private readonly input: typeof Deno.stdin, private readonly screen: Screen) {
    this.#lines = linesOf(input.readable);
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

async function* linesOf(bytes: ReadableStream<BufferSource>): AsyncGenerator<string> {
  let partial = "";
  for await (const text of bytes.pipeThrough(new TextDecoderStream())) {
    const lines = (partial + text).split(/\r?\n/);
    partial = lines.pop() ?? "";
    yield* lines;
  }
  if (partial) yield partial;
}
