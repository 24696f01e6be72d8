/** A code block whose fence is longer than any run of backticks inside it, so that `text` stays text. */
export function codeBlock(text: string, language = ""): string {
  const longest = text.matchAll(/`{3,}/g).reduce((most, [run]) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}${language}\n${text.replace(/\n$/, "")}\n${fence}`;
}

/** The same within a line. */
export function inlineCode(text: string): string {
  return codeSpan(text.replace(/[\p{Cc}\u2028\u2029]/gu, "\uFFFD"));
}

function codeSpan(text: string): string {
  const fence = "`".repeat(text.matchAll(/`+/g).reduce((most, [run]) => Math.max(most, run.length), 0) + 1);
  const pad = fence.length > 1 ? " " : "";
  return fence + pad + text + pad + fence;
}

/** What stands before a message that takes the place of one already shown. */
export const CORRECTION_MARK = "*Correction: this replaces the text above.*";

/** One line of text in which nothing is Markdown. */
export function plainMarkdown(text: string): string {
  return text.replace(/[\\`*_[\]<>&~|$]|:(?=\/\/)/g, "\\$&");
}

/** Prose as one line of Markdown, with each word that Markdown would change or act on, such as a flag, set as code. */
export function withLiteralWords(text: string): string {
  return text.trim().split(/\s+/).map((word) => {
    if (!/--|[\\`*_[<&~$]|:\/\//.test(word)) return word;
    const [, before, core = "", after] = word.match(/^([("]{0,2})(.+?)([)".,;:]{0,3})$/s)!;
    return `${before}${codeSpan(core)}${after}`;
  }).join(" ");
}

/** A line that begins with a tag of a disclosure, as Markdown. A sentence about such a tag stays as it is. */
export function withoutDetails(line: string): string {
  if (!/^ {0,3}<\/?(details|summary)\b[^<>]*>(?![ \t]+[^\s<])/.test(line)) return line;
  return line
    .replace(/<summary>([^]{0,500}?)<\/summary>/g, (_, label: string) => {
      const words = label.replace(/<\/?(b|strong)>|\*\*/g, "").trim();
      return words && `\n**${words}**\n`;
    })
    .replace(/(?<!`)<\/?(details|summary)\b[^<>]*>/g, "");
}
