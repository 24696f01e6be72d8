import { join } from "../common/builtins.ts";
import type { Entry, FolderSample } from "../gateway/sessions/same_folder.ts";

/** Each costs a system call at the start, which on a network drive is a round trip. */
const MOST_ENTRIES = 32;

/** Of the working folder, unless another is named. Undefined where it cannot be read, as in a locked build. */
export function sampleOf(folder?: string): FolderSample | undefined {
  const takenAt = Date.now();
  try {
    // `resolve(".")` would load `node:process` to ask the same, which slows the start by a tenth.
    const path = folder ?? Deno.cwd();
    // The gateway lists no links, and of a large folder only the first names.
    const first = [...Deno.readDirSync(path)].filter(({ isFile, isDirectory }) => isFile || isDirectory)
      .sort((one, other) => one.name < other.name ? -1 : 1).slice(0, MOST_ENTRIES);
    const entries = first.map(({ name, isFile }): Entry => ({
      name,
      kind: isFile ? "file" : "directory",
      updatedAtMs: Number(Deno.lstatSync(join(path, name)).mtime),
    }));
    return { path, takenAt, entries };
  } catch {
    return undefined;
  }
}
