/**
 * One question of the agent's, and the rule for what may answer it: a line that was begun, or a choice that was marked,
 * after it was drawn. Anything else that the user sends is a message, and leaves the question open. No I/O, no clock.
 * @module
 */
import { oneLine } from "../inert.ts";
import { cyan, dim, plain, wrapped } from "./theme.ts";

/** Keys that were pressed before a frame may be read just after it, so an Enter this soon is not yet an answer. */
export const READING_MS = 300;

export interface Asked {
  /** Already laid out, and inert. */
  lines(width: number): string[];
  choices: string[];
  hint: string;
  /** Whether a line is meant as an answer. */
  accepts(line: string): boolean;
}

export class Dialog {
  #shownAt: number | undefined;
  /** The editor has been empty since the question was drawn, so all that it holds was typed in sight of it. */
  #isDraftFresh = false;
  #marked: number | undefined;

  /** `answer` takes a line, or a choice's number, or nothing if the user declines. */
  constructor(private readonly asked: Asked, readonly answer: (line: string | undefined) => void) {}

  render(width: number, now: number): string[] {
    this.#shownAt ??= now;
    const { lines, choices, hint } = this.asked;
    const menu = choices.flatMap((name, index) => {
      const isMarked = index === this.#marked;
      return wrapped(oneLine(name), width, isMarked ? cyan : plain, `${isMarked ? "→" : " "} ${index + 1}) `);
    });
    return [...lines(width), ...menu, ...wrapped(hint, width, dim, "  ")];
  }

  /** Called before each key reaches the editor. */
  beforeKey(draft: string): void {
    if (this.#shownAt !== undefined && draft === "") this.#isDraftFresh = true;
  }

  mark(step: 1 | -1): void {
    const { length } = this.asked.choices;
    if (this.#shownAt === undefined || length === 0) return;
    this.#marked = ((this.#marked ?? (step > 0 ? -1 : 0)) + step + length) % length;
  }

  isReadable(now: number): boolean {
    return this.#shownAt !== undefined && now - this.#shownAt >= READING_MS;
  }

  /** What Enter answers with `draft` in the editor, if anything. */
  replyOf(draft: string): string | undefined {
    if (!this.#isDraftFresh) return undefined;
    if (draft === "") return this.#marked === undefined ? undefined : String(this.#marked + 1);
    return this.asked.accepts(draft) ? draft : undefined;
  }
}
