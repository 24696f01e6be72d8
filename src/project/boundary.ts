/**
 * Decides which paths belong to the project, and which of those are sensitive. No I/O: the disk or the editor says
 * where a link leads. Deno's permissions follow one anywhere, so this is all that keeps a link from leading out.
 * Another process can still swap a folder for a link after the check.
 * @module
 */
import { isAbsolute, join, relative, resolve, sep } from "node:path";
import { Failure } from "../common/errors.ts";
import { folded, pathStyleOf } from "../common/paths.ts";
import type { Located } from "./folder.ts";
import { isSensitiveName } from "./sensitive.ts";

export const PATH_REMEDY = 'Give a path from the project\'s folder, such as "src/main.ts".';

/** A stream, a device, or a name that Windows would shorten to another. */
const SPECIAL_ON_WINDOWS = /[:<>"|?*]|[. ]$|^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[\d¹²³]) *(\.|$)/i;

/** A located path whose links have been followed. */
export interface Resolved extends Located {
  /** With no link in it. This is the path to open. */
  real: string;
  /** The real path of the first of the project's folders that holds `real`. */
  root: string;
  /** For a file beneath this folder, by its way from here. The empty way is this path itself. */
  isSensitiveAt(way: string): boolean;
}

export class Boundary {
  readonly #given: string[];
  readonly #guarded: string[];

  /** `roots` are the real paths of `folders`. What is at or beneath a `guarded` path is sensitive. */
  constructor(folders: string[], private readonly roots: string[], guarded: string[]) {
    this.#given = folders.map((folder) => resolve(folder));
    this.#guarded = guarded.map((path) => folded(resolve(path)));
  }

  /** The absolute path, and the folder that holds it by its name. Both are spelled as that folder was given. */
  spell(written: string): { path: string; folder: string } {
    checkSpelling(written, this.#given[0]!);
    const path = resolve(this.#given[0]!, written);
    for (const [index, folder] of this.#given.entries()) {
      // Commands print a folder's real path, so the model may know a file by that.
      const spelling = [folder, this.roots[index]!].find((each) => holds(each, path));
      if (spelling) return { path: join(folder, relative(spelling, path)), folder };
    }
    throw this.#outside(`${written} is outside the project.`);
  }

  /** `path` has been spelled. With its links followed it is `existing`, and then the names that are `missing`. */
  resolve(path: string, existing: string, missing: string[] = []): Resolved {
    const name = holds(this.#given[0]!, path) ? wayFrom(this.#given[0]!, path) || "." : path;
    const root = this.roots.find((root) => holds(root, existing));
    // A ".." is left only where a link leads through a folder that does not exist.
    if (!root || existing.split("/").includes("..")) {
      throw this.#outside(`${name} leads outside the project through a symbolic link.`);
    }
    const real = join(existing, ...missing);
    const isSensitiveAt = this.#sensitivityIn(path, real);
    return { path, name, real, root, isSensitiveAt, isSensitive: isSensitiveAt("") };
  }

  #sensitivityIn(path: string, real: string): (way: string) => boolean {
    const waysTo = (path: string, folders: string[]) =>
      folders.filter((folder) => holds(folder, path)).map((folder) => wayFrom(folder, path));
    const starts = [...new Set([...waysTo(path, this.#given), ...waysTo(real, this.roots)])];

    const spellings = [folded(path), folded(real)];
    if (this.#guarded.some((guarded) => spellings.some((spelling) => holds(guarded, spelling)))) return () => true;
    const guardedWays = this.#guarded.flatMap((guarded) => waysTo(guarded, spellings));
    return (way) =>
      starts.some((start) => isSensitiveName(way ? `${start}/${way}` : start)) ||
      guardedWays.some((guarded) => `${folded(way)}/`.startsWith(`${guarded}/`));
  }

  #outside(reason: string): Failure {
    return new Failure("invalid", reason, `Only what is within ${this.#given.join(" or ")} can be reached.`);
  }
}

/** With `/` between names, and empty for the folder itself. */
export function wayFrom(folder: string, path: string): string {
  return relative(folder, path).replaceAll(sep, "/");
}

export function holds(folder: string, path: string): boolean {
  const way = wayFrom(folder, path);
  return !isAbsolute(way) && way.split("/")[0] !== "..";
}

export const isOnWindows = (path: string): boolean => pathStyleOf(path).sep === "\\";

/** Refuses a path that would not mean, on the system that has `folder`, what its writer means by it. */
export function checkSpelling(path: string, folder: string): void {
  const refusal = (reason: string, remedy = PATH_REMEDY) =>
    new Failure("invalid", `${JSON.stringify(path)} ${reason}.`, remedy);

  if (path.includes("\0") || !path.isWellFormed()) throw refusal("has a character that no file's name can have");
  if (/^(file:|[a-z][a-z0-9+.-]+:\/\/)/i.test(path)) throw refusal("is a URL, not a path");
  if (path.startsWith("~")) {
    throw refusal('begins with "~", which is not expanded', `${PATH_REMEDY} Put "./" before a name that begins so.`);
  }
  if (!isOnWindows(folder)) {
    if (/^(\\\\|[a-z]:[\\/])/i.test(path)) throw refusal("is a Windows path, and the project is not on Windows");
    return;
  }
  if (/^[a-z]:(?![\\/])/i.test(path)) throw refusal("names a drive on Windows, but no folder to start from");
  const names = path.replace(/^[a-z]:(?=[\\/])/i, "").split(/[\\/]/).filter((name) => name !== "." && name !== "..");
  if (names.some((name) => SPECIAL_ON_WINDOWS.test(name))) throw refusal("is not the name of a plain file on Windows");
}
