/** Gives a model a file page by page, and keeps track of what it has seen. No I/O. */
import { sha256Hex } from "../common/digest.ts";
import { Failure } from "../common/errors.ts";
import type { Located } from "./folder.ts";
import { plainText } from "./line_ends.ts";

const MOST_LINES = 2_000;
/** A gateway cuts a longer result in its middle, unless the model's window is very large. */
const LONGEST_PAGE = 30_000;

interface Page {
  text: string;
  /** The line after it, or infinity at the file's end. */
  next: number;
}

export function pageOf(text: string, { line = 1, limit = MOST_LINES }: { line?: number; limit?: number }): Page {
  const lines = plainText(text).split("\n");
  if (lines.at(-1) === "") lines.pop();
  if (lines.length === 0) return { text: "[The file is empty.]", next: Infinity };
  if (line > lines.length) throw new Failure("invalid", `The file ends at line ${lines.length}.`);

  let room = LONGEST_PAGE;
  const page = lines.slice(line - 1, line - 1 + limit).filter((each, index) =>
    (room -= each.length + 1) >= 0 || index === 0
  );
  const last = line + page.length - 1;
  const shown = page.join("\n");
  const notes = [
    (line > 1 || last < lines.length) && `Lines ${line} to ${last} of ${lines.length}.`,
    shown.length > LONGEST_PAGE && `Line ${line} has ${shown.length} characters, and is cut. Search it for the rest.`,
    last < lines.length && `To go on, read from line ${last + 1}.`,
  ].filter(Boolean);
  return {
    text: shown.slice(0, LONGEST_PAGE).toWellFormed() + (notes.length > 0 ? `\n\n[${notes.join(" ")}]` : ""),
    next: shown.length > LONGEST_PAGE ? line : last < lines.length ? last + 1 : Infinity,
  };
}

interface Seen {
  digest: string;
  /** The first line of that text which it has not read, or infinity. */
  unread: number;
}

/** Of one agent, so that it replaces no file which holds something that it has not seen. */
export class SeenFiles {
  readonly #byPath = new Map<string, Seen>();

  /** It has read `text` from the line `first` up to the line `next`. */
  read(path: string, text: string, first: number, next: number): void {
    const digest = sha256Hex(text);
    const unread = this.#unreadOf(path, digest);
    this.#byPath.set(path, { digest, unread: first <= unread ? Math.max(unread, next) : unread });
  }

  /** An edit shows nothing of the rest of the file. */
  changed(path: string, before: string | null, after: string): void {
    if (this.#knows(path, before)) this.#byPath.set(path, { digest: sha256Hex(after), unread: Infinity });
  }

  checkMayReplace({ path, name }: Located, text: string | null): void {
    if (this.#knows(path, text)) return;
    const seen = this.#byPath.get(path);
    const cause = seen && seen.digest !== sha256Hex(text!) ? "has changed since you saw it" : "is there already";
    const remedy = "Change it with project_edit, or read all of it and then replace it.";
    throw new Failure("failed", `${name} ${cause}, so nothing was written.`, remedy);
  }

  #knows(path: string, text: string | null): boolean {
    return !text || this.#unreadOf(path, sha256Hex(text)) === Infinity;
  }

  #unreadOf(path: string, digest: string): number {
    const seen = this.#byPath.get(path);
    return seen?.digest === digest ? seen.unread : 1;
  }
}
