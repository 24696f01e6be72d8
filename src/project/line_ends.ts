/** A model reads and writes plain text: no byte order mark, and LF. A file keeps the form that it has. @module */
import { diffArrays } from "diff";

export const BOM = "\uFEFF";
/** Bounds the time of a comparison. Past it, a line is recognised by its text alone. */
const MOST_CHANGED_LINES = 500;

export const bomOf = (text: string): string => text.startsWith(BOM) ? BOM : "";
export const withoutBom = (text: string): string => text.slice(bomOf(text).length);
export const withLf = (text: string): string => text.replaceAll("\r\n", "\n");
export const plainText = (text: string): string => withLf(withoutBom(text));

/** The line end that most of its lines have. Undefined if none has any. */
export function usualLineEnd(text: string): string | undefined {
  const ends = text.split("\n").length - 1;
  if (ends === 0) return undefined;
  return (text.length - withLf(text).length) * 2 > ends ? "\r\n" : "\n";
}

/** `plain` with the byte order mark and the line ends of `file`. */
export function inFormOf(file: string, plain: string, usual = usualLineEnd(file) ?? "\n"): string {
  return bomOf(file) + withLineEndsOf(withoutBom(file), plain, usual);
}

/** A line of `plain` that `former` has too keeps its end from there. Any other gets `usual`. */
export function withLineEndsOf(former: string, plain: string, usual: string): string {
  const ends = former.match(/\r?\n/g) ?? [];
  if (ends.every((end) => end === usual)) return plain.replaceAll("\n", usual);

  const formerLines = withLf(former).split("\n").slice(0, -1);
  const lines = plain.split("\n");
  const unended = lines.pop();
  const byText = new Map(formerLines.map((line, index) => [line, ends[index]]));
  const kept: (string | undefined)[] = [];
  let [from, to] = [0, 0];
  for (const { added, removed, count } of diffArrays(formerLines, lines, { maxEditLength: MOST_CHANGED_LINES }) ?? []) {
    if (!added && !removed) { for (let line = 0; line < count; line++) kept[to + line] = ends[from + line]; }
    if (!added) from += count;
    if (!removed) to += count;
  }
  return lines.map((line, index) => line + (kept[index] ?? byText.get(line) ?? usual)).join("") + unended;
}
