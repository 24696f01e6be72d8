/**
 * Lays out Markdown. The library would break, indent and untab a line of code, and drop a path's backslashes, so a
 * character that Unicode has not assigned stands in for each of those meanwhile. No I/O.
 * @module
 */
import { Markdown } from "@earendil-works/pi-tui";
import { highlighted } from "./highlight.ts";
import { MARKDOWN_THEME, type Paint } from "./theme.ts";

const OPTIONS = { preserveOrderedListMarkers: true, renderLatex: false };
/** What stands before it in a list or a quotation, its marks, and its language. */
const FENCE = /^([ \t>]*(?:(?:[-*+]|\d+[.)]) +)?)(`{3,}(?!.*`)|~{3,}) *([^\s{]*)/;
const BACKSLASH = "\u{cfffd}";
const FIRST_CODE_LINE = 0xd0000;
const CODE_LINE = /[\u{d0000}-\u{dfffd}]/u;

interface CodeBlock {
  lead: string;
  marks: string;
  language: string;
  lines: string[];
}

/** A line of code comes as it was written, and so may be wider than `width`. */
export function markdownLines(text: string, width: number, color?: Paint): string[] {
  const { source, blocks } = withoutCode(text);
  const code = blocks.flatMap(({ lines, language }) => highlighted(lines, language));
  return new Markdown(source, 0, 0, MARKDOWN_THEME, { color }, OPTIONS).render(width).map((line) => {
    const at = CODE_LINE.exec(line)?.[0].codePointAt(0);
    return code[(at ?? NaN) - FIRST_CODE_LINE] ?? line.trimEnd().replaceAll(BACKSLASH, "\\");
  });
}

/** The line that began the code block in which `text` ends, if it does. */
export function openFenceOf(text: string): string | undefined {
  const { open } = withoutCode(text);
  return open && `${open.lead}${open.marks}${open.language}\n`;
}

function withoutCode(text: string): { source: string; blocks: CodeBlock[]; open?: CodeBlock } {
  const blocks: CodeBlock[] = [];
  let open: CodeBlock | undefined;
  let count = 0;
  const source = text.replace(/\n$/, "").split("\n").map((line) => {
    if (!open) {
      const [, lead = "", marks, language = ""] = FENCE.exec(line) ?? [];
      if (!marks) return asProse(line);
      blocks.push(open = { lead: lead.replace(/[^\s>]/g, " "), marks, language, lines: [] });
      return line;
    }
    const { lead } = open;
    const code = line.slice(/^[ \t>]*/.exec(line.slice(0, lead.length))![0].length);
    const bare = code.trim();
    if (bare.startsWith(open.marks) && /^(`+|~+)$/.test(bare) && !code.startsWith("    ")) {
      open = undefined;
      return line;
    }
    open.lines.push(code);
    return lead + String.fromCodePoint(FIRST_CODE_LINE + count++);
  });
  return { source: source.join("\n"), blocks, open };
}

function asProse(line: string): string {
  if (/^\s*<\/?(details|summary)\b/i.test(line)) {
    return line.replace(/<summary>\s*(.*?)\s*<\/summary>/gi, "\n**$1**\n").replace(
      /<\/?(details|summary)[^>]*>/gi,
      "\n",
    );
  }
  return line.includes("\\")
    ? line.replace(/\S+/g, (word) => isPath(word) ? word.replaceAll("\\", BACKSLASH) : word)
    : line;
}

/** No letter is ever escaped, so a lone backslash before one is meant as it stands. So is one after a drive or a host. */
function isPath(word: string): boolean {
  return /\\[\p{L}\p{N}]|\b[A-Za-z]:\\/u.test(word.replaceAll("\\\\", "")) || /^\W?\\\\[\w.-]+\\(?!\\)/.test(word);
}
