/**
 * The project's folders on this machine's disk. It needs no permission but to read them, and to write them for a change.
 * Invariant: each method locates its path anew, and opens only what that gave.
 * @module
 */
import { basename, dirname, join } from "node:path";
import { Failure, fileFaultOf, sentence } from "../common/errors.ts";
import { Boundary } from "./boundary.ts";
import type { Contents, Folder, Found, Located, Query } from "./folder.ts";
import { listing } from "./listing.ts";
import { Pattern } from "./pattern.ts";
import { readContents } from "./reading.ts";
import { search } from "./searching.ts";
import { select } from "./selection.ts";
import { makeFolderFor, removeFile, replaceFile } from "./writing.ts";

export class Disk implements Folder {
  readonly #boundary: Boundary;

  /**
   * All paths are absolute, and relative ones will be taken from the first folder. What is at or beneath a `guarded`
   * path is sensitive. A link outside the folders cannot be followed from here, so give the real spelling of those too.
   */
  constructor({ folders, guarded }: { folders: string[]; guarded: string[] }) {
    this.#boundary = new Boundary(folders, guarded);
  }

  locate(written: string): Promise<Located> {
    return attempt("find", written, () => {
      const { path, name, isSensitive } = this.#boundary.locate(written);
      return { path, name, isSensitive };
    });
  }

  read(path: string): Promise<Contents | undefined> {
    return attempt("read", path, () => readContents(this.#boundary.locate(path)));
  }

  /** A link is written through. To delete one removes the link, as `rm` does. */
  write(path: string, before: string | null, after: string | null): Promise<void> {
    return attempt("write", path, () => {
      const place = this.#boundary.locate(path);
      if (after !== null) return replaceFile(place, before, after);
      removeFile(place, before, () => join(this.#boundary.locate(dirname(place.path)).real, basename(place.path)));
    });
  }

  /** Makes the missing folders above `path`, for an editor that will write the file. */
  makeFolderFor(path: string): Promise<void> {
    return attempt("write", path, () => makeFolderFor(this.#boundary.locate(path)));
  }

  list(query: Query): Promise<Found> {
    return attempt("list", query.path, () => listing(select(this.#boundary, query)));
  }

  search(query: Query & { pattern: string }): Promise<Found> {
    return attempt("search", query.path, () => {
      const pattern = new Pattern(query.pattern);
      return search(select(this.#boundary, query), pattern);
    });
  }
}

function attempt<Result>(verb: string, path: string, work: () => Result): Promise<Result> {
  return Promise.try(work).catch((cause) => {
    if (cause instanceof Failure) throw cause;
    const [fault, remedy] = cause instanceof Deno.errors.NotCapable
      ? [`this thread may not ${verb} there`, "Tell the user what you need."]
      : [fileFaultOf(cause), "Check the path and its permissions."];
    throw new Failure("failed", `Cannot ${verb} ${path}: ${sentence(fault)}`, remedy, { cause });
  });
}
