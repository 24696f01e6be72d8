/** Cuts what a tool has found to what a model should get at once, and says how to get the rest. No I/O. */
import { Failure } from "../common/errors.ts";
import type { Found } from "./folder.ts";

const MOST_LINES = 2_000;
/** A gateway cuts a longer result in its middle, unless the model's window is very large. */
const LONGEST_PAGE = 30_000;

export interface Page {
  text: string;
  /** The line after it, or infinity at the file's end. */
  next: number;
}

export function pageOf(text: string, { line = 1, limit = MOST_LINES }: { line?: number; limit?: number }): Page {
  const lines = text.replace(/^\uFEFF/, "").split(/\r?\n/);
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

export function foundText({ lines, isCut, note }: Found, ifNone: string): string {
  const notes = [lines.length === 0 && ifNone, isCut && "There is more, so narrow it with path or glob.", note];
  const said = notes.filter(Boolean).join(" ");
  return [lines.join("\n"), said && `[${said}]`].filter(Boolean).join("\n\n");
}
