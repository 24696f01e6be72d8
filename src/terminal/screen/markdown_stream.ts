/** Markdown that arrives in pieces. A finished block is laid out once, and only the open one again and again. */
import type { Token } from "@earendil-works/pi-tui";
import { wholeCharacters } from "../../turn/text.ts";
import { inert } from "../inert.ts";
import { blocksOf, markdownLines, openFenceOf } from "./markdown.ts";
import type { Paint } from "./theme.ts";

/** A longer block is laid out in parts. That also bounds the parser, which is quadratic on some input. */
export const LONGEST_PART = 4_000;
const TABLE_HEAD = /^.{1,500}\n.{1,500}\n/;

export class MarkdownStream {
  #open = "";
  /** The fence or the table's head that a block needs again, once its start has been laid out. */
  #head = "";
  #owesGap = false;

  constructor(private readonly colour?: Paint) {}

  add(text: string): void {
    this.#open += inert(text);
  }

  /** The lines that can no longer change. Each is given once. */
  takeFinished(width: number): string[] {
    const parts: string[][] = [];
    for (let part; (part = this.#takeBlocks(width) ?? this.#takePart(width));) parts.push(part);
    return parts.flat();
  }

  /** What follows them, as it stands. Of a very long line of code, that is only its start until `isLast`. */
  openLines(width: number, { isLast = false } = {}): string[] {
    return this.#layOut(isLast ? this.#open : wholeCharacters(this.#open.slice(0, LONGEST_PART)), width);
  }

  /** Every block but the last. A line that is not whole may yet turn out to belong to the block before it. */
  #takeBlocks(width: number): string[] | undefined {
    const lines = this.#open.slice(0, this.#open.lastIndexOf("\n", LONGEST_PART) + 1);
    const blocks = blocksOf(this.#head + lines);
    const last = blocks.findLastIndex(({ type }) => type !== "space");
    const length = lines.length - blocks.slice(last).reduce((sum, { raw }) => sum + raw.length, 0);
    if (last < 1 || length <= 0) return undefined;
    const finished = this.#layOut(this.#cut(length), width);
    this.#head = "";
    this.#owesGap ||= finished.length > 0;
    return finished;
  }

  #takePart(width: number): string[] | undefined {
    if (this.#open.length <= LONGEST_PART) return undefined;
    const start = this.#open.slice(0, LONGEST_PART);
    const wholeLines = start.slice(0, start.lastIndexOf("\n") + 1);
    if (openFenceOf(this.#head + wholeLines)) {
      return this.#takeCode(wholeLines, width);
    }
    const block = blocksOf(this.#head + start).find(({ type }) => type !== "space");
    const head = block?.type === "table" ? this.#head || TABLE_HEAD.exec(block.raw)?.[0] : undefined;
    const part = this.#cut(partLength(start, block));
    // Only a block that takes in the line after the part goes on past it.
    const goesOn = blocksOf(`${this.#head}${part}x`).filter(({ type }) => type !== "space").length === 1;
    const finished = this.#layOut(part, width);
    this.#head = goesOn && head || "";
    this.#owesGap = !goesOn;
    return finished;
  }

  /** Code is cut only after a line, however long that is, and not after a blank one, which the parser would drop. */
  #takeCode(wholeLines: string, width: number): string[] | undefined {
    const length = this.#open.indexOf("\n", wholeLines.trimEnd().length || this.#open.search(/\S|$/)) + 1;
    if (length === 0) return undefined;
    const part = this.#cut(length);
    const finished = this.#layOut(part, width);
    this.#head = openFenceOf(this.#head + part) ?? "";
    this.#owesGap = false;
    // The library closes a code block that is left open.
    return this.#head ? finished.slice(0, -1) : finished;
  }

  #cut(length: number): string {
    const taken = this.#open.slice(0, length);
    this.#open = this.#open.slice(length);
    return taken;
  }

  #layOut(text: string, width: number): string[] {
    // A link's definition is shown as it was written, since the text that uses it may be in another part.
    const source = text.includes("]:") && blocksOf(this.#head + text).some(({ type }) => type === "def")
      ? text.replace(/^ {0,3}\[[^\]\n]+\](?=:)/gm, "$&\\")
      : text;
    const lines = markdownLines(this.#head + source, width, this.colour).slice(openFenceOf(this.#head) ? 1 : 0);
    // A part of a code block may begin with blank lines of its own.
    const shown = lines.slice(this.#head ? 0 : lines.findIndex(Boolean), lines.findLastIndex(Boolean) + 1);
    return this.#owesGap && shown.length > 0 ? ["", ...shown] : shown;
  }
}

/** It ends before a list's last item, or else after a line, a word or a character. */
function partLength(text: string, block: Token | undefined): number {
  const item = block?.type === "list" ? text.lastIndexOf(`\n${block.items.at(-1).raw.split("\n")[0]}`) : -1;
  const end = [item, text.lastIndexOf("\n"), text.lastIndexOf(" ")].find((index) => index > LONGEST_PART / 4);
  return end === undefined ? wholeCharacters(text).length : end + 1;
}
