/**
 * What the project's tools need of the machine that has the project. A worker with no network provides it, or the editor.
 * A method that refuses throws a `Failure`, whose message the model reads.
 * @module
 */
import { Failure } from "../common/errors.ts";

/** A path that has been found to lie within the thread's folders, also once its links are followed. */
export interface Located {
  /** Absolute, and spelled as the thread's folder is, since that is how an editor knows its files. */
  path: string;
  /** From the thread's first folder, with `/` between names. Absolute for a path in a further folder. */
  name: string;
  /** It is in `.git`, or is a file that commonly holds secrets, by its own name or by that of a link's target. */
  isSensitive: boolean;
}

/** `text` is all of the file exactly, with its byte order mark and line ends. `data` is base64. */
export type Contents = { kind: "text"; text: string } | { kind: "image"; mimeType: string; data: string };

export interface Query {
  /** A folder or a file. */
  path: string;
  glob?: string;
}

/** Lines for the model. `isCut` where there were more than it is given. */
export interface Found {
  lines: string[];
  isCut: boolean;
  /** What was passed over and should be known, such as files that were too large to search. Empty if nothing. */
  note: string;
}

export interface Folder {
  locate(path: string): Promise<Located>;
  /** Undefined if there is no such file. */
  read(path: string): Promise<Contents | undefined>;
  /** Fails, and changes nothing, unless the file still holds `before`. For either text, null means no file. */
  write(path: string, before: string | null, after: string | null): Promise<void>;
  /** Each line is a file's name. */
  list(query: Query): Promise<Found>;
  /** Each line is `name:number:text`. `pattern` is a regular expression. Sensitive files are not searched. */
  search(query: Query & { pattern: string }): Promise<Found>;
}

/** Null for no file. */
export async function textIn(folder: Folder, { path, name }: Located): Promise<string | null> {
  const contents = await folder.read(path);
  if (contents?.kind !== "image") return contents?.text ?? null;
  throw new Failure("invalid", `${name} is a picture, and these tools change only text.`);
}

/** For a write that does not find `before` in the file. */
export function changedSince(name: string, before: string | null, exists: boolean): Failure {
  const how = before === null ? "already exists" : `has ${exists ? "changed" : "been removed"} since it was read`;
  return new Failure("failed", `${name} ${how}.`, "Read it as it is now, then make your change anew.");
}

export function noSuchPath({ name }: Located): Failure {
  return new Failure("not_found", `${name} does not exist.`, "List the folder above it.");
}
