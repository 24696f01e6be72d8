/**
 * Decides which paths belong to the project. Deno's permissions follow a symbolic link wherever it leads, so this is
 * all that keeps a link from leading out. Another process can still swap a folder for a link after the check.
 * @module
 */
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { Failure } from "../common/errors.ts";
import { realSpelling } from "../common/paths.ts";
import type { Located } from "./folder.ts";
import { isSensitiveName } from "./sensitive.ts";
import { checkSpelling, PATH_REMEDY } from "./spelling.ts";

export interface Place extends Located {
  /** With no link in it. This is the path to open. */
  real: string;
  /** The real path of the first of the project's folders that holds `real`. */
  root: string;
}

export class Boundary {
  readonly #given: string[];
  readonly #real: string[];
  readonly #guarded: string[];

  constructor(folders: string[], guarded: string[]) {
    this.#given = folders.map((folder) => resolve(folder));
    this.#real = this.#given.map(realSpelling);
    this.#guarded = guarded.flatMap((path) => [resolve(path), realSpelling(path)]).map(comparable);
  }

  locate(written: string): Place {
    checkSpelling(written, Deno.build.os);
    const path = this.#asGiven(resolve(this.#given[0]!, written));
    const folder = path && this.#given.find((folder) => holds(folder, path));
    if (!folder) throw this.#outside(`${written} is outside the project.`);

    const { existing, missing } = nearestReal(path, folder);
    const root = this.#real.find((root) => holds(root, existing));
    if (!root) throw this.#outside(`${written} leads outside the project through a symbolic link.`);
    checkMissing(written, existing, missing);

    const real = join(existing, ...missing);
    const name = folder === this.#given[0] ? wayFrom(folder, path) || "." : path;
    return { path, name, real, root, isSensitive: this.#sensitivityIn(path, real)("") };
  }

  /** A test for the files beneath a folder, by their way from it. */
  sensitivityBeneath({ path, real }: Place): (way: string) => boolean {
    return this.#sensitivityIn(path, real);
  }

  #sensitivityIn(path: string, real: string): (way: string) => boolean {
    const waysTo = (path: string, folders: string[]) =>
      folders.filter((folder) => holds(folder, path)).map((folder) => wayFrom(folder, path));
    const starts = [...new Set([...waysTo(path, this.#given), ...waysTo(real, this.#real)])];

    const spellings = [comparable(path), comparable(real)];
    if (this.#guarded.some((guarded) => spellings.some((spelling) => holds(guarded, spelling)))) return () => true;
    const guardedWays = this.#guarded.flatMap((guarded) => waysTo(guarded, spellings));
    return (way) =>
      starts.some((start) => isSensitiveName(way ? `${start}/${way}` : start)) ||
      guardedWays.some((guarded) => `${comparable(way)}/`.startsWith(`${guarded}/`));
  }

  /** Commands print a folder's real path, so the model may know a file by that. */
  #asGiven(path: string): string | undefined {
    for (const [index, given] of this.#given.entries()) {
      const spelling = [given, this.#real[index]!].find((folder) => holds(folder, path));
      if (spelling) return join(given, relative(spelling, path));
    }
  }

  #outside(reason: string): Failure {
    return new Failure("invalid", reason, `Only what is within ${this.#given.join(" or ")} can be reached.`);
  }
}

/** With `/` between names, and empty for the folder itself. */
export function wayFrom(folder: string, path: string): string {
  return relative(folder, path).replaceAll(sep, "/");
}

/** Undefined if nothing is there. A link is not followed. */
export function entryAt(path: string): Deno.FileInfo | undefined {
  try {
    return Deno.lstatSync(path);
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) return undefined;
    throw error;
  }
}

function holds(folder: string, path: string): boolean {
  const way = wayFrom(folder, path);
  return !isAbsolute(way) && way.split("/")[0] !== "..";
}

/** The file system may ignore letter case and the form of accents. */
const comparable = (path: string) => path.normalize("NFC").toLowerCase();

/** The real path of the longest start of `path` that has one, and the names that follow it. */
function nearestReal(path: string, folder: string): { existing: string; missing: string[] } {
  const missing: string[] = [];
  for (let start = path; holds(folder, start); start = dirname(start)) {
    try {
      return { existing: Deno.realPathSync(start), missing };
    } catch {
      missing.unshift(basename(start));
      if (start === dirname(start)) break;
    }
  }
  throw new Failure("not_found", `The project's folder ${folder} is gone or closed.`, "Ask the user to restore it.");
}

function checkMissing(written: string, existing: string, missing: string[]): void {
  if (missing.length === 0) return;
  if (!Deno.statSync(existing).isDirectory) {
    throw new Failure("invalid", `${written} cannot exist, since ${basename(existing)} is not a folder.`, PATH_REMEDY);
  }
  if (entryAt(join(existing, missing[0]!))) {
    throw new Failure("invalid", `${written} goes through a symbolic link that leads nowhere.`, "Use another path.");
  }
  if (missing.some((name) => name.includes("\\"))) {
    throw new Failure("invalid", `${written} has a backslash, which does not separate names here.`, 'Use "/".');
  }
}
