/** An editor's settings file, which is only ever replaced whole. */
import { writeFileSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { Failure, fileFaultOf, unlessMissing } from "../../common/errors.ts";

export interface SettingsFile {
  /** Where the text really is, past any symbolic link. */
  path: string;
  /** Where the new text waits to be renamed into place. */
  staging: string;
}

/** Also makes the folder, so that the worker needs to be granted only the two files. */
export function locateSettings(named: string): SettingsFile {
  try {
    const path = realLocation(named);
    return { path, staging: `${path}.${crypto.randomUUID()}.tmp` };
  } catch (error) {
    throw cannotEdit(named, error);
  }
}

/** Returns whether `edit` changed anything. A missing file is an empty one. */
export function editSettings({ path, staging }: SettingsFile, edit: (text: string) => string): boolean {
  try {
    const bytes = unlessMissing(() => Deno.readFileSync(path));
    const before = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
    const after = edit(before);
    if (after === before) return false;
    const mode = bytes && Deno.build.os !== "windows" ? Deno.statSync(path).mode : undefined;
    try {
      writeFileSync(staging, after, { flag: "wx", mode: 0o600, flush: true });
      if (mode) Deno.chmodSync(staging, mode);
      Deno.renameSync(staging, path);
    } finally {
      unlessMissing(() => Deno.removeSync(staging));
    }
    return true;
  } catch (error) {
    throw cannotEdit(path, error);
  }
}

/** A link may lead to a file that does not exist yet. */
function realLocation(path: string): string {
  const real = unlessMissing(() => Deno.realPathSync(path));
  if (real) return real;
  Deno.mkdirSync(dirname(path), { recursive: true });
  const target = unlessMissing(() => Deno.readLinkSync(path));
  const folder = Deno.realPathSync(dirname(path));
  return target ? realLocation(resolve(folder, target)) : resolve(folder, basename(path));
}

function cannotEdit(path: string, error: unknown): Failure {
  const remedy = "Nothing was changed. Put that right, or leave out --write and add the entry by hand.";
  return new Failure("failed", `Cannot edit ${path}: ${fileFaultOf(error)}.`, remedy, { cause: error });
}
