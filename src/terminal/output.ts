/** One of stdout and stderr. All text that is written passes through `inert`, and only our own colours are added. */
import { styleText } from "node:util";
import { inert } from "./inert.ts";

export type Style = "dim" | "bold" | "red" | "green" | "yellow" | "cyan";

type Stream = Pick<typeof Deno.stdout, "writeSync" | "isTerminal">;

export class Output {
  readonly #colours: boolean;
  #atLineStart = true;

  /** `onBroken` is called for a write that failed. Without it, only a reader that has gone is passed over. */
  constructor(private readonly stream: Stream, private readonly onBroken?: (error: unknown) => void) {
    this.#colours = stream.isTerminal() && !Deno.noColor;
  }

  get isTerminal(): boolean {
    return this.stream.isTerminal();
  }

  write(text: string, style?: Style): void {
    const safe = inert(text);
    if (!safe) return;
    this.#atLineStart = safe.endsWith("\n");
    this.#put(style && this.#colours ? styleText(style, safe, { validateStream: false }) : safe);
  }

  /** A file's content: exact for a pipe or a file, and as text for a terminal. */
  data(bytes: Uint8Array): void {
    if (this.isTerminal) this.write(new TextDecoder().decode(bytes));
    else this.#put(bytes);
  }

  #put(content: string | Uint8Array): void {
    try {
      writeAll(this.stream, content);
    } catch (error) {
      if (this.onBroken) this.onBroken(error);
      else if (!(error instanceof Deno.errors.BrokenPipe)) throw error;
    }
  }

  line(text: string, style?: Style): void {
    this.endLine();
    this.write(`${text}\n`, style);
  }

  endLine(): void {
    if (!this.#atLineStart) this.write("\n");
  }

  /** The terminal has echoed the user's Enter. */
  lineWasEnded(): void {
    this.#atLineStart = true;
  }
}

export function writeAll(stream: Stream, content: string | Uint8Array): void {
  const bytes = typeof content === "string" ? new TextEncoder().encode(content) : content;
  for (let written = 0; written < bytes.length;) written += stream.writeSync(bytes.subarray(written));
}
