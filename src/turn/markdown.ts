/** A code block whose fence is longer than any run of backticks inside it, so that `text` stays text. */
export function codeBlock(text: string, language = ""): string {
  const longest = text.matchAll(/`{3,}/g).reduce((most, [run]) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}${language}\n${text.replace(/\n$/, "")}\n${fence}`;
}

/** What stands before a message that takes the place of one already shown. */
export const CORRECTION_MARK = "*Correction: this replaces the text above.*";
