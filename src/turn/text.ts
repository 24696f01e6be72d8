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

/** How much of the end of the shown output must recur to count as the same place. */
const ANCHOR_LENGTH = 256;

/** What a command's result adds to `shown`. After mere excerpts, that is all of it, so that no part is left out. */
export function unseenResult(shown: string, result: string): string {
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
  if (end === undefined) return `\n[…]\n${output}`;
  const rest = output.slice(end);
  if (!rest.trim()) return "";
  let seenSpace = 0;
  for (const space of shown.slice(shown.trimEnd().length)) if (rest[seenSpace] === space) seenSpace++;
  return rest.slice(seenSpace);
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
