/** Compares text that arrives with text already shown. */

/** `text.startsWith(prefix)`. V8 compares a slice as memory, but runs `startsWith` one character at a time. */
export function hasPrefix(text: string, prefix: string): boolean {
  return text.slice(0, prefix.length) === prefix;
}

/** A copy of `text`. In V8 a slice keeps alive all that it was cut from, which here is the whole answer so far. */
export function detached(text: string): string {
  return ` ${text}`.slice(1);
}

/** Drops the first half of a surrogate pair whose second half has not arrived. */
export function wholeCharacters(text: string): string {
  const last = text.charCodeAt(text.length - 1);
  return last >= 0xd800 && last <= 0xdbff ? text.slice(0, -1) : text;
}

/** At most `mostChars` of `text`, and then an ellipsis if there was more. */
export function shortened(text: string, mostChars: number): string {
  return text.length > mostChars ? `${wholeCharacters(text.slice(0, mostChars))}…` : text;
}

/**
 * What `text` adds to `shown` when both are the same message: "" if it is all of `shown` or only a start of it, and
 * undefined if it is another message. White space is disregarded, and a `***` in `shown` stands for any stretch.
 */
export function continuationOf(shown: string, text: string): string | undefined {
  if (hasPrefix(text, shown)) return text.slice(shown.length);
  if (hasPrefix(shown, text)) return "";
  const end = alignedEnd(shown, text);
  if (end === undefined) return undefined;
  return end === Infinity ? "" : afterJoint(shown, text.slice(end));
}

/** Whether `text` begins as `shown` does, and ends before all of it is said. */
export function stopsShort(shown: string, text: string): boolean {
  return !hasPrefix(text, shown) && alignedEnd(shown, text) === Infinity;
}

/** The ledger's mask for a secret, with any Markdown emphasis around it. */
const MASK = /(\*{3,})/;

const withoutSpace = (text: string) => text.replace(/\s+/g, "");

/** Where `shown` ends in `text`. Infinity if `text` runs out first, and undefined if they differ. */
function alignedEnd(shown: string, text: string): number | undefined {
  const bare = withoutSpace(text);
  const [first = "", ...parts] = shown.split(MASK).map(withoutSpace);
  if (!hasPrefix(bare, first)) return hasPrefix(first, bare) ? Infinity : undefined;
  const wordsOfText = text.matchAll(/\S+/g);
  let wordEnd = 0;
  let at = first.length;
  for (let index = 0; index < parts.length; index += 2) {
    const [stars, words] = [parts[index]!, parts[index + 1]!];
    if (at === bare.length) return Infinity;
    // Stars that `text` has too are Markdown or output, and hide nothing.
    if (bare.startsWith(stars, at)) {
      if (!bare.startsWith(stars + words, at)) return hasPrefix(stars + words, bare.slice(at)) ? Infinity : undefined;
      at += stars.length + words.length;
      continue;
    }
    // A secret most likely fills its word, so the text after it is looked for there first.
    while (wordEnd <= at) wordEnd += wordsOfText.next().value![0].length;
    const found = [wordEnd, wordEnd - words.length].find((start) => start > at && bare.startsWith(words, start)) ??
      bare.indexOf(words, at + 1);
    if (found >= 0) at = found + words.length;
    // A message that opens with stars has not matched a word yet, and would otherwise swallow any other.
    else return at > 0 || hasPrefix(words, bare.slice(wordEnd)) ? Infinity : undefined;
  }
  return indexAfter(text, at);
}

/** The index that follows the first `count` characters of `text` that are not white space. */
function indexAfter(text: string, count: number): number {
  for (const { 0: word, index } of text.matchAll(/\S+/g)) {
    if (count <= word.length) return count > 0 ? index + count : 0;
    count -= word.length;
  }
  return 0;
}

/** `rest` without the white space that `shown` already ends in. */
function afterJoint(shown: string, rest: string): string {
  const words = rest.trimStart();
  if (!words) return "";
  const shownSpace = shown.slice(shown.trimEnd().length);
  if (shownSpace && !rest.slice(0, -words.length).includes("\n")) return words;
  let seen = 0;
  for (const space of shownSpace) if (rest[seen] === space) seen++;
  return rest.slice(seen);
}

/** How much of the end of the shown output must recur to count as the same place. */
const ANCHOR_LENGTH = 256;

/** What a command's result adds to `shown`. After mere excerpts, that is all of it, so that no part is left out. */
export function unseenResult(shown: string, result: string): string {
  const unmasked = MASK.test(shown) ? continuationOf(shown, result) : undefined;
  if (unmasked !== undefined) return unmasked;
  const hasExcerpts = endOfShown(shown, result) === undefined && result.includes(anchorOf(shown));
  return hasExcerpts && !shown.includes(result.trim()) ? `\n[From the start:]\n${result}` : unseenOutput(shown, result);
}

function anchorOf(shown: string): string {
  return shown.trim().slice(-ANCHOR_LENGTH);
}

/** What `output` adds to `shown`. Long output may come as a moving window on its end, or cut short. */
export function unseenOutput(shown: string, output: string): string {
  if (hasPrefix(output, shown)) return output.slice(shown.length);
  if (shown.includes(output.trim())) return "";
  const end = endOfShown(shown, output) ?? endOfAnchor(shown, output);
  if (end !== undefined) return afterJoint(shown, output.slice(end));
  return afterMasked(shown, output) ?? `\n[…]\n${output}`;
}

/** What `output` adds to output that was replayed from the ledger, where its secrets are masked. */
function afterMasked(shown: string, output: string): string | undefined {
  if (!MASK.test(shown)) return undefined;
  const rest = continuationOf(shown, output);
  if (rest !== undefined) return rest;
  const tail = shown.slice(-ANCHOR_LENGTH).trimStart();
  const lead = tail.split(MASK, 1)[0]!;
  const at = lead ? output.lastIndexOf(lead) : -1;
  return at < 0 ? undefined : continuationOf(tail, output.slice(at));
}

/** Where `shown` ends in an `output` that begins as it does, white space aside. */
function endOfShown(shown: string, output: string): number | undefined {
  const words = output.matchAll(/\S+/g);
  let end = 0;
  for (const { 0: word, index } of shown.matchAll(/\S+/g)) {
    const twin = words.next().value;
    if (!twin) break;
    const mayGoOn = index + word.length === shown.length;
    if (mayGoOn ? !hasPrefix(twin[0], word) : twin[0] !== word) return undefined;
    end = twin.index + word.length;
  }
  return end;
}

function endOfAnchor(shown: string, output: string): number | undefined {
  const anchor = anchorOf(shown);
  const at = output.lastIndexOf(anchor);
  return at < 0 ? undefined : at + anchor.length;
}

/** Of a line that is drawn again and again, as a progress bar is, only the last state. It must have no escape codes. */
export function lastStates(output: string): string {
  if (!output.includes("\r")) return output;
  return output.split("\n").map((line) => line.split("\r").findLast(Boolean) ?? "").join("\n");
}
