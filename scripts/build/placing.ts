/** Putting an executable where it is to be started from. */
import { basename, dirname, join, posix, win32 } from "node:path";
import { unlessMissing } from "../../src/common/errors.ts";

/** Windows lets a running program be renamed, but not replaced or removed. A later install removes the old copy. */
export function replaceExecutable(staged: string, path: string, os = Deno.build.os): void {
  if (os !== "windows") return Deno.renameSync(staged, path);
  const [folder, prefix] = [dirname(path), `${basename(path)}.old-`];
  const aside = join(folder, prefix + crypto.randomUUID());
  unlessMissing(() => Deno.renameSync(path, aside));
  try {
    Deno.renameSync(staged, path);
  } catch (error) {
    unlessMissing(() => Deno.renameSync(aside, path));
    throw error;
  }
  for (const { name } of [...Deno.readDirSync(folder)]) {
    try {
      if (name.startsWith(prefix)) Deno.removeSync(join(folder, name));
    } catch {
      // It is still running.
    }
  }
}

export function isOnPath(folder: string, path: string, os = Deno.build.os): boolean {
  const { delimiter, relative } = os === "windows" ? win32 : posix;
  const entries = (os === "windows" ? path.replaceAll('"', "") : path).split(delimiter);
  return entries.some((entry) => entry !== "" && relative(entry, folder) === "");
}
