/** `@path` in a prompt: finding, completing and attaching the files of the working folder. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import { type AutocompleteItem, fuzzyFilter } from "@earendil-works/pi-tui";
import { Failure } from "../../common/errors.ts";
import { pathWithin } from "../../common/paths.ts";
import { isGranted } from "../../sandbox/lock.ts";
import { attachmentOf } from "../attachments.ts";

/** An `@` begins a mention unless it is within a word, as in an address or a path, or was pasted. */
const WITHIN_WORD = String.raw`[\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}\d_.+/\\\u2060@-]`;
const AT = `(?<!${WITHIN_WORD})@`;
const WORD_CHARACTER = String.raw`(?:[^\s@]|(?<=${WITHIN_WORD})@)`;
const MENTIONS = new RegExp(String.raw`${AT}(?:"([^"\n]+)"|(${WORD_CHARACTER}+))`, "gu");
/** A mention that ends at the cursor. */
export const OPEN_MENTION = new RegExp(`${AT}(?:"([^"]*)|(?!")(${WORD_CHARACTER}*))$`, "u");
/** Where a name may end within a word: at punctuation, or at a script that is written without spaces. */
const NAME_END = /(?![/\\_-]|\.[\p{L}\p{N}])[\p{P}\p{S}\p{sc=Han}\p{sc=Hira}\p{sc=Kana}\p{sc=Hang}\p{sc=Thai}]/gu;
const LONGEST_NAME = 300;

const MOST_ENTRIES = 10_000;
const MOST_SUGGESTIONS = 50;
/** A search does not go into these, though a path that names one does. */
const UNSEARCHED = /^(\.|node_modules$|target$|__pycache__$)/;

export interface Mentioned {
  attachments: acp.ContentBlock[];
  /** Words that look like a path and name no file. They stay text. */
  missing: string[];
}

/** Throws if a file that is meant cannot be attached. A word such as `@channel` is only text. */
export function mentionedIn(text: string, folder: string): Mentioned {
  const [paths, missing] = [new Set<string>(), new Array<string>()];
  for (const [, quoted, word = ""] of text.matchAll(MENTIONS)) {
    const written = quoted ?? word;
    const starts = [...word.slice(0, LONGEST_NAME).matchAll(NAME_END)].map(({ index }) => word.slice(0, index));
    const found = [written, ...starts.reverse()].map((name) => pathWithin(folder, name));
    const looksLikePath = /[/\\]|\.\w/.test(written);
    if (!found[0] || !isGranted({ name: "read", path: folder })) {
      if (!looksLikePath) continue;
      if (found[0]) throw new Failure("usage", `This build is locked, and cannot read ${written}.`, "Paste its text.");
      const reason = `${written} is outside the working folder, which is all that the sandbox lets @ read.`;
      throw new Failure("usage", reason, "Copy it there, or start with --file.");
    }
    const file = found.find((path) => path && statOf(path)?.isFile);
    if (file) paths.add(file);
    else if (looksLikePath && !statOf(found[0])) missing.push(written);
  }
  return { attachments: [...paths].map(attachmentOf), missing };
}

/** A bare word is looked for in the whole folder. After a slash, the entries of that one folder are offered. */
export async function pathsFor(
  typed: string,
  folder: string,
  signal: AbortSignal,
  os = Deno.build.os,
): Promise<AutocompleteItem[]> {
  if (os === "windows") typed = typed.replaceAll("\\", "/");
  const base = typed.slice(0, typed.lastIndexOf("/") + 1);
  const name = typed.slice(base.length);
  if (!pathWithin(folder, base)) return [];
  const paths: string[] = [];
  const queue = [base];
  for (const parent of queue) {
    if (signal.aborted || paths.length > MOST_ENTRIES) break;
    const entries = await Array.fromAsync(Deno.readDir(pathWithin(folder, parent)!)).catch(() => []);
    for (const entry of entries.sort((a, b) => a.name < b.name ? -1 : 1)) {
      if (/[\p{Cc}"]/u.test(entry.name) || entry.name.startsWith(".") && !name.startsWith(".")) continue;
      const path = parent + entry.name + (entry.isDirectory ? "/" : "");
      paths.push(path);
      if (entry.isDirectory && name && !base && !UNSEARCHED.test(entry.name)) queue.push(path);
    }
  }
  return fuzzyFilter(paths, name, (path) => path.slice(base.length)).slice(0, MOST_SUGGESTIONS)
    .map((path) => ({ label: path, value: /\s/.test(path) ? `@"${path}"` : `@${path}` }));
}

export function isFileIn(folder: string, name: string): boolean {
  const path = pathWithin(folder, name);
  return path !== undefined && statOf(path)?.isFile === true;
}

function statOf(path: string): Deno.FileInfo | undefined {
  try {
    return Deno.statSync(path);
  } catch {
    return undefined;
  }
}
