/** pi-tui's terminal on Deno's stdio. The library's own needs Node's `process.stdin`, which a worker lacks. */
import process from "node:process";
import { setCapabilities, StdinBuffer, type Terminal } from "@earendil-works/pi-tui";
import { writeAll } from "../output.ts";
import { inert } from "../inert.ts";

export const PASTE = { start: "\x1b[200~", end: "\x1b[201~" };

/** Bracketed paste, and a code of its own for Shift-Enter where the terminal has kitty's keyboard protocol. */
const MODES = { on: "\x1b[?2004h\x1b[>1u", off: "\x1b[<u\x1b[?2004l" };
/** The library would erase the scrollback before each full redraw, and with it all that is finished. */
const ERASE_SCROLLBACK = "\x1b[3J";
/** Over SSH, an arrow key's bytes may come apart. */
const ESCAPE_WAIT_MS = 50;
/** The library's editor recurses without end where a wide character does not fit. */
const LEAST_COLUMNS = 8;

export class StdioTerminal implements Terminal {
  readonly kittyProtocolActive = false;
  readonly #keys = new StdinBuffer({ escapeTimeout: ESCAPE_WAIT_MS });
  #size = sizeNow();

  /** `onGone` is called when the terminal can no longer be read or written. */
  constructor(private readonly onGone: () => void) {
    // The library reads debugging switches from the environment, which the sandbox keeps closed.
    process.env = {};
    // Without hyperlinks, a link's address is always shown beside its text.
    setCapabilities({ images: null, trueColor: false, hyperlinks: false });
  }

  get columns(): number {
    return this.#size.columns;
  }

  get rows(): number {
    return this.#size.rows;
  }

  start(onInput: (data: string) => void, onResize: () => void): void {
    Deno.stdin.setRaw(true);
    this.write(MODES.on);
    // What is typed or pasted is drawn again, and the library's inputs let some controls through.
    this.#keys.on("data", (key) => onInput(key.replace(/[\x80-\x9f]/g, "")));
    this.#keys.on("paste", (text) => onInput(PASTE.start + inert(text.replace(/\r\n?/g, "\n")) + PASTE.end));
    Deno.addSignalListener("SIGWINCH", () => {
      this.#size = sizeNow();
      onResize();
    });
    this.#read();
  }

  stop(): void {
    this.#keys.removeAllListeners().destroy();
    this.write(MODES.off);
    try {
      Deno.stdin.setRaw(false);
    } catch { /* It has hung up. */ }
  }

  write(data: string): void {
    try {
      writeAll(Deno.stdout, data.replace(ERASE_SCROLLBACK, ""));
    } catch {
      this.onGone();
    }
  }

  moveBy = (lines: number) => this.write(lines === 0 ? "" : `\x1b[${Math.abs(lines)}${lines > 0 ? "B" : "A"}`);
  hideCursor = () => this.write("\x1b[?25l");
  showCursor = () => this.write("\x1b[?25h");
  clearLine = () => this.write("\x1b[K");
  clearFromCursor = () => this.write("\x1b[J");
  clearScreen = () => this.write("\x1b[2J\x1b[H");

  // The window's title and badges stay the shell's, and no key releases are asked for that would need draining.
  setTitle(): void {}
  setProgress(): void {}
  setProgramStatus(): void {}
  async drainInput(): Promise<void> {}

  async #read(): Promise<void> {
    const [bytes, decoder] = [new Uint8Array(2 ** 16), new TextDecoder()];
    for (let count; (count = await Deno.stdin.read(bytes).catch(() => null)) !== null;) {
      const text = decoder.decode(bytes.subarray(0, count), { stream: true });
      if (text) this.#keys.process(text);
    }
    this.onGone();
  }
}

/** A pseudo-terminal that nobody has sized reports zeros, and one that has hung up reports nothing. */
function sizeNow(): { columns: number; rows: number } {
  try {
    const { columns, rows } = Deno.consoleSize();
    if (columns > 0 && rows > 0) return { columns: Math.max(columns, LEAST_COLUMNS), rows };
  } catch { /* As for zeros. */ }
  return { columns: 80, rows: 24 };
}
