/** What one agent has seen of each file, so that it replaces none which holds something that it has not. No I/O. */
import { sha256Hex } from "../common/digest.ts";
import { Failure } from "../common/errors.ts";
import type { Located } from "./folder.ts";

interface Seen {
  digest: string;
  /** The first line of that text which it has not read, or infinity. */
  unread: number;
}

export class SeenFiles {
  readonly #byPath = new Map<string, Seen>();

  /** It has read `text` from the line `first` up to the line `next`. */
  read(path: string, text: string, first: number, next: number): void {
    const digest = sha256Hex(text);
    const unread = this.#unreadOf(path, digest);
    this.#byPath.set(path, { digest, unread: first <= unread ? Math.max(unread, next) : unread });
  }

  /** An edit shows nothing of the rest of the file. */
  changed(path: string, before: string | null, after: string): void {
    if (this.#knows(path, before)) this.#byPath.set(path, { digest: sha256Hex(after), unread: Infinity });
  }

  checkMayReplace({ path, name }: Located, text: string | null): void {
    if (this.#knows(path, text)) return;
    const seen = this.#byPath.get(path);
    const cause = seen && seen.digest !== sha256Hex(text!) ? "has changed since you saw it" : "is there already";
    const remedy = "Change it with project_edit, or read all of it and then replace it.";
    throw new Failure("failed", `${name} ${cause}, so nothing was written.`, remedy);
  }

  #knows(path: string, text: string | null): boolean {
    return !text || this.#unreadOf(path, sha256Hex(text)) === Infinity;
  }

  #unreadOf(path: string, digest: string): number {
    const seen = this.#byPath.get(path);
    return seen?.digest === digest ? seen.unread : 1;
  }
}
