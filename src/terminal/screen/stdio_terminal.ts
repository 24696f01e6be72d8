/** pi-tui's terminal on Deno's stdio. The library's own needs Node's `process.stdin`, which a worker lacks. */
import process from "node:process";
import { setCapabilities, StdinBuffer, type Terminal } from "@earendil-works/pi-tui";
import { writeAll } from "../output.ts";
import { inert, oneLine } from "../inert.ts";
import { Bursts, PASTE } from "./bursts.ts";

/**
 * Bracketed paste, the shell's title put aside, and kitty's keyboard protocol where the terminal has it. That tells
 * Shift-Enter from Enter, and names the Latin key under a control key of another layout.
 */
const MODES = { on: "\x1b[?2004h\x1b[22;2t\x1b[>5u", off: "\x1b[<u\x1b[23;2t\x1b[?2004l" };
const LONGEST_TITLE = 100;
/** Over SSH, an arrow key's bytes may come apart. */
const ESCAPE_WAIT_MS = 50;
/** The library's editor recurses without end where a wide character does not fit. */
const LEAST_COLUMNS = 8;

export class StdioTerminal implements Terminal {
  readonly kittyProtocolActive = false;
  readonly #keys = new StdinBuffer({ escapeTimeout: ESCAPE_WAIT_MS });
  #title = "";
  /** Another program has the terminal until then. */
  #lent: Promise<unknown> | undefined;

  /** `onGone` is called when the terminal can no longer be read or written. */
  constructor(private readonly onGone: () => void) {
    // The library reads debugging switches from the environment, which the sandbox keeps closed.
    process.env = {};
    // Without hyperlinks, a link's address is always shown beside its text.
    setCapabilities({ images: null, trueColor: false, hyperlinks: false });
  }

  get columns(): number {
    return sizeNow().columns;
  }

  get rows(): number {
    return sizeNow().rows;
  }

  start(onInput: (data: string) => void, onResize: () => void): void {
    this.#enterModes();
    // What is typed or pasted is drawn again, and the library's inputs let some controls through.
    this.#keys.on("data", (key) => onInput(key.replace(/[\x80-\x9f]/g, "")));
    this.#keys.on("paste", (text) => onInput(PASTE.start + inert(text.replace(/\r\n?/g, "\n")) + PASTE.end));
    Deno.addSignalListener("SIGWINCH", onResize);
    this.#read(new Bursts((text) => this.#keys.process(text)));
  }

  stop(): void {
    this.#keys.removeAllListeners().destroy();
    this.#leaveModes();
  }

  get isLent(): boolean {
    return this.#lent !== undefined;
  }

  /** Call it while a key is handled, since a read that has begun cannot be taken back. */
  async lendTo<Result>(program: () => Promise<Result>): Promise<Result> {
    this.#leaveModes();
    this.showCursor();
    const result = program();
    await (this.#lent = result.catch(() => {}).then(() => {
      this.#lent = undefined;
      this.#enterModes();
      this.hideCursor();
    }));
    return await result;
  }

  write(data: string): void {
    try {
      if (!this.#lent) writeAll(Deno.stdout, data);
    } catch {
      this.onGone();
    }
  }

  setTitle(title: string): void {
    if (title !== this.#title) this.write(`\x1b]2;${oneLine(title).slice(0, LONGEST_TITLE).toWellFormed()}\x07`);
    this.#title = title;
  }

  ring = () => this.write("\x07");
  /** The terminal puts it on the clipboard of the machine that the user sits at, and does not say whether it has. */
  copy = (text: string) => this.write(`\x1b]52;c;${new TextEncoder().encode(text).toBase64()}\x07`);

  moveBy = (lines: number) => this.write(lines === 0 ? "" : `\x1b[${Math.abs(lines)}${lines > 0 ? "B" : "A"}`);
  hideCursor = () => this.write("\x1b[?25l");
  showCursor = () => this.write("\x1b[?25h");
  clearLine = () => this.write("\x1b[K");
  clearFromCursor = () => this.write("\x1b[J");
  clearScreen = () => this.write("\x1b[2J\x1b[H");

  // The window's badges stay the shell's, and no key releases are asked for that would need draining.
  setProgress(): void {}
  setProgramStatus(): void {}
  async drainInput(): Promise<void> {}

  #enterModes(): void {
    Deno.stdin.setRaw(true);
    this.write(MODES.on);
    this.#title = "";
  }

  #leaveModes(): void {
    this.write(MODES.off);
    try {
      Deno.stdin.setRaw(false);
    } catch { /* It has hung up. */ }
  }

  async #read(bursts: Bursts): Promise<void> {
    const [bytes, decoder] = [new Uint8Array(2 ** 16), new TextDecoder()];
    for (let count; (count = await Deno.stdin.read(bytes).catch(() => null)) !== null;) {
      const text = decoder.decode(bytes.subarray(0, count), { stream: true });
      if (text) bursts.add(text);
      await this.#lent;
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
