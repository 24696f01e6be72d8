/** The screen's colours: the terminal's own sixteen, so that they suit a light background as well as a dark one. */
import { styleText } from "node:util";
import { type MarkdownTheme, type SelectListTheme, wrapTextWithAnsi } from "@earendil-works/pi-tui";

export type Paint = (text: string) => string;

export const paint = (format: Parameters<typeof styleText>[0]): Paint => (text) =>
  Deno.noColor ? text : styleText(format, text, { validateStream: false });

export const plain: Paint = (text) => text;
export const bold = paint("bold");
export const dim = paint("dim");
export const cyan = paint("cyan");
export const green = paint("green");
export const red = paint("red");
export const yellow = paint("yellow");

export const MARKDOWN_THEME: MarkdownTheme = {
  heading: cyan,
  link: cyan,
  linkUrl: dim,
  code: cyan,
  codeBlock: plain,
  codeBlockBorder: dim,
  quote: plain,
  quoteBorder: dim,
  hr: dim,
  listBullet: cyan,
  bold,
  italic: paint("italic"),
  strikethrough: paint("strikethrough"),
  underline: paint("underline"),
};

export const LIST_THEME: SelectListTheme = {
  selectedPrefix: cyan,
  selectedText: cyan,
  description: dim,
  scrollInfo: dim,
  noMatch: () => dim("  Nothing matches"),
};

/** Lays out text that is already inert. `lead` stands before its first line, and the others are indented as far. */
export function wrapped(text: string, width: number, colour = plain, lead = ""): string[] {
  return wrapTextWithAnsi(text.replaceAll("\t", "    "), Math.max(1, width - lead.length))
    .map((line, index) => colour((index === 0 ? lead : " ".repeat(lead.length)) + line));
}
