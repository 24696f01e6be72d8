/** What the model is given of a command's output, wherever the command ran. @module */
import { stripVTControlCharacters } from "node:util";

const HEAD_CHARS = 10_000;
const TAIL_CHARS = 20_000;
/** Kept of each end before it is cleaned, since much of it may be escape codes. */
const RAW_CHARS = 100_000;
const CUT = "\n[The middle of the output is left out. To see it, send the output to a file and search that.]\n";

/** Holds a bounded amount, however much it is given. */
export class CommandOutput {
  #head = "";
  #tail = "";
  #hasGap = false;

  add(text: string): void {
    const room = RAW_CHARS - this.#head.length;
    this.#head += text.slice(0, room);
    this.#tail += text.slice(room);
    if (this.#tail.length <= 2 * RAW_CHARS) return;
    this.#tail = this.#tail.slice(-RAW_CHARS);
    this.#hasGap = true;
  }

  get text(): string {
    if (this.#hasGap) return startOf(readable(this.#head)) + CUT + endOf(readable(this.#tail));
    const whole = readable(this.#head + this.#tail);
    return whole.length <= HEAD_CHARS + TAIL_CHARS ? whole : startOf(whole) + CUT + endOf(whole);
  }
}

/** Of a line that is drawn again and again, as a progress bar is, only the last state is kept. */
function readable(raw: string): string {
  const lines = stripVTControlCharacters(raw).split("\n").map((line) => line.split("\r").findLast(Boolean) ?? "");
  return lines.join("\n").replace(/[^\P{Cc}\n\t]/gu, "");
}

/** Both cuts fall between lines where they can: the gateway would not know half a secret for one. */
function startOf(text: string): string {
  const lineEnd = text.lastIndexOf("\n", HEAD_CHARS);
  return text.slice(0, lineEnd > HEAD_CHARS / 2 ? lineEnd : HEAD_CHARS).toWellFormed();
}

function endOf(text: string): string {
  const end = text.slice(-TAIL_CHARS);
  const lineStart = end.indexOf("\n") + 1;
  return end.slice(lineStart < TAIL_CHARS / 2 ? lineStart : 0).toWellFormed();
}
