/** Puts brackets around a paste that has come without them, so that its first line break does not send it. */

export const PASTE = { start: "\x1b[200~", end: "\x1b[201~" };

/** No hand goes from Enter to the next key this fast. */
export const BURST_MS = 20;
const CONTROL_KEY = /[^\P{Cc}\r\n\t]/u;
/** More text after a line break or a tab. Or a whole `!command`, which must not run at the break that was copied with it. */
const PASTED = /[\r\n\t][^\r\n\t]|^\s*!./;

export class Bursts {
  /** It has a line break or a tab, and waits to see what follows. */
  #held = "";
  #timer: ReturnType<typeof setTimeout> | undefined;
  #isBracketed = false;
  /** A bracket may be split between two reads. */
  #tail = "";

  constructor(private readonly onInput: (text: string) => void) {}

  add(text: string): void {
    clearTimeout(this.#timer);
    const isText = !this.#isBracketed && !CONTROL_KEY.test(text);
    const seen = this.#tail + text;
    const [start, end] = [seen.lastIndexOf(PASTE.start), seen.lastIndexOf(PASTE.end)];
    this.#tail = seen.slice(-PASTE.end.length);
    if (start !== end) this.#isBracketed = start > end;
    if (isText && (this.#held || /[\r\n\t]/.test(text))) {
      this.#held += text;
      this.#timer = setTimeout(() => this.#release(), BURST_MS);
      return;
    }
    this.#release();
    this.onInput(text);
  }

  #release(): void {
    const held = this.#held;
    this.#held = "";
    if (held) this.onInput(PASTED.test(held) ? PASTE.start + held + PASTE.end : held);
  }
}
