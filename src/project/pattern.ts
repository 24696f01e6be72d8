/** Finds the lines of a text that a regular expression matches. */
import { unlessRunaway } from "../common/bounded_work.ts";
import { Failure, messageOf, sentence } from "../common/errors.ts";
import { detached } from "../turn/text.ts";

const LONGEST_LINE = 240;
const CHARS_BEFORE_MATCH = 80;

/** With these, a whole text may lack a match that one of its lines has, or take far longer than all of its lines. */
const SEES_PAST_A_LINE = /\(\?<?!|\(\?[a-z-]+:|\\[WD]|\[(?!\^)[^\]]*\\s|\|\\[sn]|\\[sn]\|/;

export class Pattern {
  readonly #inLine: RegExp;
  /** Rules out most files at once, which is several times as quick as trying each line. */
  readonly #inText?: RegExp;

  constructor(written: string) {
    const source = written.replace(/^\(\?i\)/, "");
    // Unicode mode refuses harmless escapes such as \" and \-, so it is only for a pattern that needs it.
    const flags = (source === written ? "" : "i") + (/\\[pPu]\{/.test(source) ? "u" : "");
    if (/\[:[a-z]+:\]/.test(source)) throw badPattern("It has a POSIX class.", "Use \\d, \\s, \\w or a range.");
    if (/\n|(?<!\\)(\\\\)*\\n/.test(source.replace(/(?<!\\)\[(\\.|[^\]\\])*\]|\\n[?*]/g, ""))) {
      throw badPattern("It has a line end, and each line is matched by itself.", "Search for one of the lines.");
    }
    try {
      this.#inLine = new RegExp(source, flags);
    } catch (error) {
      const remedy = "Use JavaScript's syntax, with a backslash before any of ()[]{}.*+?|^$\\ that is meant literally.";
      throw badPattern(sentence(messageOf(error).replace(/^.*: /s, "")), remedy);
    }
    const needed = SEES_PAST_A_LINE.test(source) ? leadingWords(source) : withinLines(source);
    if (needed) this.#inText = new RegExp(needed, `${flags}m`);
  }

  /** The first `most`, each as `number:text`. */
  linesIn(text: string, most: number): string[] {
    if (this.#inText?.test(text) === false) return [];
    const found = [];
    for (let start = 0, number = 1; start < text.length && found.length < most; number++) {
      const lineFeed = text.indexOf("\n", start);
      const end = lineFeed < 0 ? text.length : lineFeed;
      const line = text.slice(start, text.charCodeAt(end - 1) === 13 ? end - 1 : end);
      if (this.#inLine.test(line)) found.push(`${number}:${clipped(line, line.search(this.#inLine))}`);
      start = end + 1;
    }
    return found;
  }
}

/** The plain text with which every match begins, if there is any. */
function leadingWords(source: string): string | undefined {
  return source.includes("|") ? undefined : source.match(/^(?:\^|\\b)?([\w ]+)(?![?*{])/)?.[1];
}

/** Keeps a class such as `[^;]` from running on through the rest of the text. */
function withinLines(source: string): string {
  return source.replace(
    /\\.|\[(\\.|[^\]\\])*\]/gs,
    (token) => token.replace(/^\[\^-/, "[^\\-").replace(/^\[\^/, "[^\\n"),
  );
}

export function clipped(line: string, matchAt: number): string {
  const from = Math.max(0, Math.min(matchAt - CHARS_BEFORE_MATCH, line.length - LONGEST_LINE));
  const to = from + LONGEST_LINE;
  const kept = line.slice(from, to).replace(/^\p{Cs}|\p{Cs}$/gu, "");
  return detached(`${from > 0 ? "…" : ""}${kept}${to < line.length ? "…" : ""}`);
}

function badPattern(cause: string, remedy: string): Failure {
  return new Failure("invalid", `The pattern cannot be used. ${cause}`, remedy);
}

/** `subject` begins a sentence. */
export function withTimeLimit<Result>(subject: string, work: () => Result): Result {
  const remedy = 'Simplify it: avoid a repeat within a repeat, and "*" several times over.';
  return unlessRunaway(
    work,
    () => new Failure("invalid", `${subject} took too long to match, and was stopped.`, remedy),
  );
}
