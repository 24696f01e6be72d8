/** Code in the terminal's own colours. */
import type Highlighter from "./highlighter.ts";
import { cyan, dim, green, type Paint, paint, plain, red, yellow } from "./theme.ts";

/** By the library's scopes. Any other has the colour of the one around it. */
const COLOURS = new Map<string, Paint>(([
  [paint("magenta"), "keyword doctag template-tag"],
  [green, "string regexp addition"],
  [yellow, "number literal symbol"],
  [cyan, "title built_in type attr attribute name section selector-tag selector-class variable"],
  [dim, "comment meta"],
  [red, "deletion"],
  [plain, "subst"],
] as const).flatMap(([colour, scopes]) => scopes.split(" ").map((scope) => [scope, colour] as const)));

/** Some of the library's patterns are quadratic in a line's length. */
const LONGEST_LINE = 1_000;
const HTML = /<span class="(?:hljs-)?([\w-]+)[^>]*>|<\/span>|[^<\n]+|\n/g;
const ENTITIES: Record<string, string> = { "&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&#x27;": "'" };

let hljs: typeof Highlighter | undefined;

/** It takes longer than the first frame does, so that does not wait for it. */
export async function loadHighlighter(): Promise<void> {
  if (!Deno.noColor) hljs = (await import("./highlighter.ts")).default;
}

/** The same lines, which have to be inert. Each has its own colours, so that it can be drawn alone. */
export function highlighted(lines: string[], language: string): string[] {
  if (!hljs?.getLanguage(language) || lines.length === 0 || lines.some(({ length }) => length > LONGEST_LINE)) {
    return lines;
  }
  const colours = [plain];
  let text = "";
  for (const [piece, scope] of hljs.highlight(lines.join("\n"), { language }).value.matchAll(HTML)) {
    if (scope) colours.push(COLOURS.get(scope) ?? colours.at(-1)!);
    else if (piece === "</span>") colours.pop();
    else text += piece === "\n" ? piece : colours.at(-1)!(piece.replace(/&[#\w]+;/g, (entity) => ENTITIES[entity]!));
  }
  return text.split("\n");
}
