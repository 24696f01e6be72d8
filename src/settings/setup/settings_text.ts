/** Puts an agent into the text of a settings file, and leaves the rest as its owner wrote it. */
import { isDeepStrictEqual } from "node:util";
import * as jsonc from "jsonc-parser";
import type { EditorEntry } from "./editors.ts";

const BOM = "\uFEFF";

/** Throws if the text cannot be edited with certainty. The error quotes none of it, since it may hold secrets. */
export function withAgent(original: string, { section, name, fields, conflicting = [] }: EditorEntry): string {
  const bom = original.startsWith(BOM) ? BOM : "";
  let text = original.slice(bom.length);
  const formattingOptions = formattingOf(text);
  if (!treeOf(text)) text = [text.trimEnd(), `{}${formattingOptions.eol}`].filter(Boolean).join(formattingOptions.eol);

  const set = (path: string[], value: unknown) => {
    const node = nodeAt(text, path);
    if (isDeepStrictEqual(node && jsonc.getNodeValue(node), value)) return;
    // Added at the end, a property would come between the last one and the comment on its line.
    text = jsonc.applyEdits(text, jsonc.modify(text, path, value, { formattingOptions, getInsertionIndex: () => 0 }));
  };
  if (!nodeAt(text, [section, name])) set([section, name], fields);
  for (const [field, value] of Object.entries(fields)) set([section, name, field], value);
  for (const field of conflicting) set([section, name, field], undefined);
  return bom + text;
}

/** The arguments with which the entry starts its program, if the text has that entry. */
export function argumentsIn(text: string, { section, name }: EditorEntry): string[] | undefined {
  const node = nodeAt(text.replace(BOM, ""), [section, name]);
  if (node?.type !== "object") return undefined;
  const { argv, args, command }: Record<string, unknown> = jsonc.getNodeValue(node);
  const wordsOf = (list: unknown[]) => list.map((each) => typeof each === "string" ? each : JSON.stringify(each));
  if (Array.isArray(argv)) return wordsOf(argv.slice(1));
  // acpx also takes a whole command line as `command`.
  const inCommand = typeof command === "string" ? command.match(/\s(-.*)/s)?.[1] ?? "" : "";
  return [...inCommand.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [], ...Array.isArray(args) ? wordsOf(args) : []];
}

function formattingOf(text: string) {
  const indent = text.match(/^[ \t]+(?=")/m)?.[0] ?? "  ";
  const insertSpaces = !indent.includes("\t");
  return { insertSpaces, tabSize: insertSpaces ? indent.length : 4, eol: text.includes("\r\n") ? "\r\n" : "\n" };
}

/** Undefined for a text that has only comments, or nothing. */
function treeOf(text: string): jsonc.Node | undefined {
  const errors: jsonc.ParseError[] = [];
  const root = jsonc.parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  if (!errors[0]) return root;
  const problem = jsonc.printParseErrorCode(errors[0].error).replace(/\B[A-Z]/g, " $&").toLowerCase();
  throw new Error(`line ${lineAt(text, errors[0].offset)} is not valid JSON (${problem})`);
}

function nodeAt(text: string, path: string[]): jsonc.Node | undefined {
  let node = treeOf(text);
  for (const key of path) {
    if (!node) return undefined;
    if (node.type !== "object") throw new Error(`line ${lineAt(text, node.offset)} needs an object, to hold "${key}"`);
    // The library edits the first of two equal keys, and editors read the last.
    const [property, repeat] = node.children?.filter(({ children }) => children?.[0]?.value === key) ?? [];
    if (repeat) throw new Error(`it has "${key}" twice in one object`);
    node = property?.children?.[1];
  }
  return node;
}

const lineAt = (text: string, offset: number) => text.slice(0, offset).split(/\r\n?|\n/).length;
