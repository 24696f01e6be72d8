/**
 * Lays out Markdown. The library would break, indent and untab a line of code, and drop a path's backslashes, so a
 * character that Unicode has not assigned stands in for each of those meanwhile. No I/O.
 * @module
 */
import { Markdown, Marked, type Token } from "@earendil-works/pi-tui";
import { nestsTooDeep } from "../../common/nesting.ts";
import { withoutDetails } from "../../turn/markdown.ts";
import { highlighted } from "./highlight.ts";
import { MARKDOWN_THEME, type Paint, wrapped } from "./theme.ts";

const OPTIONS = { preserveOrderedListMarkers: true, renderLatex: false };
/** What the library makes of a tab. */
const TAB_SPACES = "   ";
const BACKSLASH = "\u{cfffd}";
const FIRST_CODE_LINE = 0xd0000;
const CODE_LINE = /[\u{d0000}-\u{dfffd}]/u;
/** Nobody escapes a letter or the dot before one, or writes an escape right after a drive or a host. */
const PATH_SIGN = /\\\.?\p{L}|\b[A-Za-z]:\\/u;
const SHARE = /^\W?\\\\[\w.-]+\\(?!\\)/;

const parser = new Marked();

/** Undefined where quotes, lists or emphasis nest too deep for the library, which recurses. */
function parsed(text: string): Token[] | undefined {
  try {
    const blocks = parser.lexer(text);
    return nestsTooDeep(blocks) ? undefined : blocks;
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
  }
}

export const blocksOf = (text: string): Token[] => parsed(text) ?? [{ type: "text", raw: text, text }];

/** A line of code comes as it was written, and so may be wider than `width`. */
export function markdownLines(text: string, width: number, color?: Paint): string[] {
  const source = withPlainHtml(text).replace(/^.*\\.*$/gm, withPathsKept);
  if (!parsed(source)) return wrapped(text, width, color);
  const code: string[] = [];
  const withTabs = tabsOf(text);
  function highlightCode(block: string, language = ""): string[] {
    const lines = block ? block.replaceAll(BACKSLASH, "\\").split("\n").map((line) => withTabs.get(line) ?? line) : [];
    return highlighted(lines, language.split(/[\s{]/)[0]!)
      .map((line) => String.fromCodePoint(FIRST_CODE_LINE + code.push(line) - 1));
  }
  return new Markdown(source, 0, 0, { ...MARKDOWN_THEME, highlightCode }, { color }, OPTIONS).render(width).map(
    (line) => {
      const at = CODE_LINE.exec(line)?.[0].codePointAt(0);
      return code[(at ?? NaN) - FIRST_CODE_LINE] ?? withoutPadding(line).replaceAll(BACKSLASH, "\\");
    },
  );
}

/** Spaces at the end of a line would be copied with it, also those before the codes that end a colour. */
function withoutPadding(line: string): string {
  const trimmed = line.trimEnd();
  const lastCode = trimmed.lastIndexOf("\x1b[");
  const endsInCode = lastCode >= 0 && /^[\d;]*m$/.test(trimmed.slice(lastCode + 2));
  return endsInCode ? withoutPadding(trimmed.slice(0, lastCode)) + trimmed.slice(lastCode) : trimmed;
}

/** If `text` ends within a fenced block: a line after which the rest of that block reads as it would have here. */
export function openFenceOf(text: string): string | undefined {
  const block = lastBlockOf(blocksOf(text));
  const [, opening, marks] = block?.type === "code" && /^ *((`{3,}|~{3,}).*)/.exec(block.raw) || [];
  if (!opening || new RegExp(`\\n *${marks}+\\s*$`).test(block!.raw)) return undefined;
  const line = text.split("\n").findLast((line) => line.endsWith(opening)) ?? opening;
  const lead = line.slice(0, -opening.length).replaceAll("\t", TAB_SPACES);
  // A fence that stands four columns in is one only within a list's item.
  const items = lead.length < 4 || lead.includes(">") ? lead : "- ".repeat(lead.length / 2).padEnd(lead.length);
  return `${items}${opening}\n`;
}

function lastBlockOf(blocks: Token[]): Token | undefined {
  const last = blocks.findLast(({ type }) => type !== "space");
  if (last?.type === "list") return lastBlockOf(last.items.at(-1).tokens);
  return last?.type === "blockquote" ? lastBlockOf(last.tokens ?? []) : last;
}

/** The lines that have a tab, by what the library makes of them, with any part of their indentation taken off. */
function tabsOf(text: string): Map<string, string> {
  const rests = (text.match(/^.*\t.*$/gm) ?? []).flatMap((line) =>
    Array.from({ length: /^[\s>]{0,40}/.exec(line)![0].length + 1 }, (_, at) => line.slice(at))
  );
  return new Map(rests.map((rest) => [rest.replaceAll("\t", TAB_SPACES), rest]));
}

function withPlainHtml(text: string): string {
  if (!/<\/?(details|summary)/.test(text)) return text;
  return blocksOf(text).map(({ type, raw }) => type === "html" ? raw.replace(/.+/g, withoutDetails) : raw).join("");
}

/** A path may have spaces, so after one the rest of the line keeps its backslashes too. */
function withPathsKept(line: string): string {
  let isInPath = false;
  return line.replace(/\S+/g, (word) => {
    isInPath ||= PATH_SIGN.test(word.replaceAll("\\\\", "")) || SHARE.test(word);
    return isInPath ? word.replaceAll("\\", BACKSLASH) : word;
  });
}
