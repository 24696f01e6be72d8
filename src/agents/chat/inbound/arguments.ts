/** The flags and words at the start of a chat message, as a phone's keyboard leaves them. No I/O. */
import { Failure } from "../../../common/errors.ts";

/** A keyboard makes one long dash of `--`. */
const DASHES = String.raw`(?:--|[‐-―−]-?|-[‐-―−])`;
const FLAG = new RegExp(String.raw`^${DASHES}(\p{L}[\p{L}-]*)(=?)`, "u");
const END_OF_FLAGS = new RegExp(String.raw`^${DASHES}(?:\s+|$)`);

/** Which mark opens and which closes depends on the keyboard's language, so any of a family does either. */
const QUOTES = ['"“”„‟«»', "'‘’‚‛‹›", "`"];

/** For each flag, whether it takes a value. A list makes it a switch that one of those words may follow. */
export type FlagKinds = Record<string, "value" | "switch" | readonly string[]>;

/** Reads a message from the left. What it has not read stays exactly as it was written. */
export class Arguments {
  /** A switch has the empty string. */
  readonly flags = new Map<string, string>();
  #rest: string;
  #hasEndedFlags = false;

  constructor(text: string, private readonly kinds: FlagKinds) {
    this.#rest = text.trim();
    this.#readFlags();
  }

  get rest(): string {
    return this.#rest;
  }

  /** Takes the next word if it passes `test`, with the flags that follow it. `isAlone`: no text follows it directly. */
  takeIf(test: (word: string, isAlone: boolean) => boolean): string | undefined {
    const [whole, word] = this.#rest.match(/^(\S+)\s*/) ?? [];
    if (!whole || !word || this.#hasEndedFlags) return undefined;
    const after = this.#rest.slice(whole.length);
    if (!test(word, !after || Object.hasOwn(this.kinds, after.match(FLAG)?.[1]?.toLowerCase() ?? ""))) return undefined;
    this.#rest = after;
    this.#readFlags();
    return word;
  }

  #readFlags(): void {
    for (let match; (match = this.#rest.match(FLAG));) {
      const [whole, written = "", equals] = match;
      const name = written.toLowerCase();
      if (!Object.hasOwn(this.kinds, name)) {
        const known = Object.keys(this.kinds).map((each) => `--${each}`).join(", ");
        throw new Failure("usage", `--${name} is not a flag here.`, `Use ${known}, or put -- before the text.`);
      }
      if (this.flags.has(name)) throw new Failure("usage", `--${name} is given twice.`);
      this.#rest = this.#rest.slice(whole.length).trimStart();
      const kind = this.kinds[name]!;
      const words = typeof kind === "string" ? [] : kind;
      const hasValue = kind === "value" || words.includes(this.#rest.split(/\s/, 1)[0]!.toLowerCase());
      if (equals && !hasValue) throw new Failure("usage", `--${name} takes ${words.join(", ") || "no value"}.`);
      this.flags.set(name, hasValue ? this.#readValue(name) : "");
    }
    this.#hasEndedFlags = END_OF_FLAGS.test(this.#rest);
    this.#rest = this.#rest.replace(END_OF_FLAGS, "");
  }

  #readValue(flag: string): string {
    const marks = QUOTES.find((family) => family.includes(this.#rest[0] ?? " "));
    const [whole, value] = this.#rest.match(marks ? new RegExp(`^.(.*?)[${marks}](?:\\s+|$)`) : /^(\S*)\s*/) ?? [];
    if (whole === undefined) throw new Failure("usage", `The quote after --${flag} is not closed.`);
    if (!value?.trim() || FLAG.test(whole)) throw new Failure("usage", `--${flag} needs a value.`);
    this.#rest = this.#rest.slice(whole.length);
    return value;
  }
}

/** `text` without one pair of quotes around the whole of it. */
export function unquoted(text: string): string {
  const marks = QUOTES.find((family) => family.includes(text[0] ?? " "));
  return (marks && text.match(new RegExp(`^.([^${marks}]+)[${marks}]$`))?.[1]?.trim()) || text;
}
