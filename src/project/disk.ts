/**
 * The project's folders on this machine's disk. It needs no permission but to read them, and to write them for a change.
 * Invariant: each method locates its path anew, and opens only what that gave.
 * @module
 */
import { basename, dirname, join } from "node:path";
import { Failure, fileFaultOf, sentence } from "../common/errors.ts";
import { realSpelling } from "../common/paths.ts";
import { Boundary, holds, PATH_REMEDY, type Resolved } from "./boundary.ts";
import type { Contents, Folder, Found, Located, Query } from "./folder.ts";
import { listing } from "./listing.ts";
import { Pattern } from "./pattern.ts";
import { entryAt, readContents } from "./reading.ts";
import { search } from "./searching.ts";
import { select } from "./selection.ts";
import { walk } from "./walking.ts";
import { checkReplaceable, makeParents, replaceFile } from "./writing.ts";

/** Windows reports a longer name as missing or malformed. */
const LONGEST_NAME = 255;

export class Disk implements Folder {
  readonly #boundary: Boundary;

  /**
   * All paths are absolute, and relative ones will be taken from the first folder. What is at or beneath a `guarded`
   * path is sensitive. A link outside the folders cannot be followed from here, so give the real spelling of those too.
   */
  constructor({ folders, guarded }: { folders: string[]; guarded: string[] }) {
    this.#boundary = new Boundary(folders, folders.map(realSpelling), [...guarded, ...guarded.map(realSpelling)]);
  }

  locate(written: string): Promise<Located> {
    return this.#at(written, "find", ({ path, name, isSensitive }) => ({ path, name, isSensitive }));
  }

  read(path: string): Promise<Contents | undefined> {
    return this.#at(path, "read", readContents);
  }

  /** A link is written through. To delete one removes the link, as `rm` does. */
  write(path: string, before: string | null, after: string | null): Promise<void> {
    return this.#at(path, "write", (file) => {
      if (after !== null) return replaceFile(file, before, after);
      if (!checkReplaceable(file, before)) return;
      Deno.removeSync(join(this.#resolve(dirname(file.path)).real, basename(file.path)));
    });
  }

  /** Makes the missing folders above `path`, for an editor that will write the file. */
  makeFolderFor(path: string): Promise<void> {
    return this.#at(path, "write", (file) => void makeParents(file));
  }

  list({ path, glob }: Query): Promise<Found> {
    return this.#at(path, "list", (start) => {
      const { ways, closedFolders } = walk(start);
      return listing(select(start, ways, glob), closedFolders);
    });
  }

  search({ path, glob, pattern: source }: Query & { pattern: string }): Promise<Found> {
    return this.#at(path, "search", (start) => {
      const pattern = new Pattern(source);
      const { ways, closedFolders } = walk(start);
      return search(start, select(start, ways, glob), pattern, closedFolders);
    });
  }

  #at<Result>(path: string, verb: string, work: (resolved: Resolved) => Result): Promise<Result> {
    return Promise.try(() => work(this.#resolve(path))).catch((cause) => {
      if (cause instanceof Failure) throw cause;
      const [fault, remedy] = cause instanceof Deno.errors.NotCapable
        ? [`this thread may not ${verb} there`, "Tell the user what you need."]
        : [fileFaultOf(cause), "Check the path and its permissions."];
      throw new Failure("failed", `Cannot ${verb} ${path}: ${sentence(fault)}`, remedy, { cause });
    });
  }

  #resolve(written: string): Resolved {
    const { path, folder } = this.#boundary.spell(written);
    const { existing, missing } = nearestReal(path, folder);
    const resolved = this.#boundary.resolve(path, existing, missing);
    checkMissing(written, existing, missing);
    return resolved;
  }
}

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
  if (missing.some((name) => name.length > LONGEST_NAME)) {
    throw new Failure("invalid", `${written} has a name that is too long.`, "Use a shorter one.");
  }
  if (entryAt(join(existing, missing[0]!))) {
    throw new Failure("invalid", `${written} goes through a symbolic link that leads nowhere.`, "Use another path.");
  }
  if (missing.some((name) => name.includes("\\"))) {
    throw new Failure("invalid", `${written} has a backslash, which does not separate names here.`, 'Use "/".');
  }
}
