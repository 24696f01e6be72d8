/** Compares text that arrives with text already shown. */

/** `text.startsWith(prefix)`. V8 compares a slice as memory, but runs `startsWith` one character at a time. */
export function hasPrefix(text: string, prefix: string): boolean {
  return text.slice(0, prefix.length) === prefix;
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
  const hasExcerpts = !hasPrefix(result.trimStart(), shown.trim()) && result.includes(anchorOf(shown));
  return hasExcerpts && !shown.includes(result.trim()) ? `\n[From the start:]\n${result}` : unseenOutput(shown, result);
}

function anchorOf(shown: string): string {
  return shown.trim().slice(-ANCHOR_LENGTH);
}

/** What `output` adds to `shown`. Long output may come as a moving window on its end, or cut short. */
export function unseenOutput(shown: string, output: string): string {
  if (hasPrefix(output, shown)) return output.slice(shown.length);
  if (shown.includes(output.trim())) return "";
  const anchor = anchorOf(shown);
  const at = output.lastIndexOf(anchor);
  if (at < 0) return `\n[…]\n${output}`;
  const rest = output.slice(at + anchor.length);
  const trailingSpace = shown.slice(shown.trimEnd().length);
  return hasPrefix(rest, trailingSpace) ? rest.slice(trailingSpace.length) : rest;
}
