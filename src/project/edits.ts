/** What a file holds after a model's edit or write. A refusal is a `Failure` that the model can act on. @module */
import { Failure } from "../common/errors.ts";
import { sizeText } from "../turn/files.ts";
import type { Arguments } from "./definitions.ts";
import { bomOf, inFormOf, plainText, usualLineEnd, withLf, withLineEndsOf, withoutBom } from "./line_ends.ts";
import { MaskedFile, type Passage, type Unmasked } from "./masks.ts";
import { LARGEST_TEXT_BYTES } from "./reading.ts";

export interface Rewrite {
  text: string;
  /** For the model. */
  note?: string;
}

const MOST_LINES_NAMED = 10;
const MOST_REPLACEMENTS = 10_000;

export function edited(before: string, { old_text, new_text, all }: Omit<Arguments<"project_edit">, "path">): Rewrite {
  const [oldText, newText] = [withLf(old_text), withLf(new_text)];
  if (oldText === "") {
    const remedy = "Give the text to replace, or use project_write for a whole file.";
    throw new Failure("invalid", "old_text is empty.", remedy);
  }
  if (oldText === newText) {
    throw new Failure("invalid", "old_text and new_text are the same.", "Give new_text as the text is to become.");
  }
  const body = withoutBom(before);
  const plain = withLf(body);
  const file = new MaskedFile(plain);
  const found = file.passagesOf(oldText);
  if (found.length === 0) throw notFound(plain, oldText);
  if (found.length > 1 && !all) throw foundOften(plain, found);

  const passages = apart(found);
  if (passages.length > MOST_REPLACEMENTS) {
    const reason = `old_text is found ${passages.length} times, and the limit is ${MOST_REPLACEMENTS}.`;
    throw new Failure("invalid", reason, "Replace it with a command, such as sed.");
  }
  checkSize(passages.length * newText.length);
  const replacements = file.unmask(newText, passages);
  const usual = usualLineEnd(body) ?? usualLineEnd(new_text) ?? "\n";
  const take = reader(body);
  let done = 0;
  const pieces = passages.map(({ start, end }, index) => {
    const kept = take(start - done);
    done = end;
    return kept + withLineEndsOf(take(end - start), replacements[index]?.text ?? newText, usual);
  });
  return changed(before, bomOf(before) + pieces.join("") + take(plain.length - done), replacements);
}

/** `before` is null for a new file, which gets `content` as it is. */
export function rewritten(before: string | null, content: string): Rewrite {
  const plain = plainText(before ?? "");
  const unmasked = new MaskedFile(plain).unmask(plainText(content), [{ start: 0, end: plain.length }]);
  if (!before) return changed(before, content, unmasked);
  const usual = usualLineEnd(before) ?? usualLineEnd(content);
  return changed(before, inFormOf(before, unmasked[0]?.text ?? content, usual), unmasked);
}

function changed(before: string | null, text: string, unmasked: Unmasked[]): Rewrite {
  checkSize(new TextEncoder().encode(text).length);
  const note = noteOn(unmasked);
  if (text !== before) return note ? { text, note } : { text };
  throw new Failure("invalid", "The file already holds this text.", "If you meant to change it, read it again first.");
}

/** A larger file could not be read again, nor its change taken back. */
function checkSize(leastBytes: number): void {
  if (leastBytes <= LARGEST_TEXT_BYTES) return;
  const reason = `Nothing was changed: the file would be over the limit of ${sizeText(LARGEST_TEXT_BYTES)}.`;
  throw new Failure("invalid", reason, "Split it, or make it with a command.");
}

function noteOn(unmasked: Unmasked[]): string {
  return [
    unmasked.some(({ restored }) => restored > 0) &&
    "Where your text had the gateway's mask for text that you were not shown, the file has the real text.",
    unmasked.some(({ strange }) => strange > 0) &&
    "Your text has what looks like the gateway's mask (*** or …) but stands for nothing in this file, so it was " +
      "written as it is. If you copied it from elsewhere, the real text is missing here.",
  ].filter(Boolean).join(" ");
}

/** Without those that overlap an earlier one. */
function apart(passages: Passage[]): Passage[] {
  const kept: Passage[] = [];
  for (const passage of passages) if (passage.start >= (kept.at(-1)?.end ?? 0)) kept.push(passage);
  return kept;
}

/** Gives `text` piece by piece, by lengths in which CRLF counts as one character. */
function reader(text: string): (length: number) => string {
  let at = 0;
  return (length) => {
    const start = at;
    for (let count = 0; count < length; count++) at += text[at] === "\r" && text[at + 1] === "\n" ? 2 : 1;
    return text.slice(start, at);
  };
}

const lineAt = (text: string, position: number) => text.slice(0, position).split("\n").length;

function foundOften(plain: string, passages: Passage[]): Failure {
  const lines = passages.slice(0, MOST_LINES_NAMED).map(({ start }) => lineAt(plain, start));
  const more = passages.length > lines.length ? " and further on" : "";
  return new Failure(
    "invalid",
    `old_text is found ${passages.length} times, at lines ${lines.join(", ")}${more}.`,
    "Add the lines around it until it is found once, or set all to true to replace every one.",
  );
}

function notFound(plain: string, oldText: string): Failure {
  const line = lineDespiteSpace(plain, oldText);
  const mask = /\*{3}|…/.test(oldText) ? " If it holds a mask, give the mask's whole line, or leave the mask out." : "";
  const remedy = line
    ? `The text at line ${line} differs from it only in white space: copy its tabs, spaces and line breaks exactly.`
    : `Read the file again and copy the text exactly, without line numbers.${mask}`;
  return new Failure("not_found", "old_text is not in the file.", remedy);
}

function lineDespiteSpace(plain: string, oldText: string): number | undefined {
  const squeezed = (text: string) => text.replace(/\s+/g, "");
  const wanted = squeezed(oldText);
  let offset = wanted ? squeezed(plain).indexOf(wanted) : -1;
  if (offset < 0) return undefined;
  return plain.split("\n").findIndex((line) => (offset -= squeezed(line).length) < 0) + 1;
}
