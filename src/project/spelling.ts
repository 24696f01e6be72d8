/** Paths that would not mean to this system what their writer means by them. */
import { Failure } from "../common/errors.ts";

export const PATH_REMEDY = 'Give a path from the project\'s folder, such as "src/main.ts".';

/** A stream, a device, or a name that Windows would shorten to another. */
const SPECIAL_ON_WINDOWS = /[:<>"|?*]|[. ]$|^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[\d¹²³]) *(\.|$)/i;

export function checkSpelling(path: string, os: typeof Deno.build.os): void {
  const refusal = (reason: string, remedy = PATH_REMEDY) =>
    new Failure("invalid", `${JSON.stringify(path)} ${reason}.`, remedy);

  if (path.includes("\0") || !path.isWellFormed()) throw refusal("has a character that no file's name can have");
  if (/^(file:|[a-z][a-z0-9+.-]+:\/\/)/i.test(path)) throw refusal("is a URL, not a path");
  if (path.startsWith("~")) {
    throw refusal('begins with "~", which is not expanded', `${PATH_REMEDY} Put "./" before a name that begins so.`);
  }
  if (os !== "windows") {
    if (/^(\\\\|[a-z]:[\\/])/i.test(path)) {
      throw refusal("is a Windows path, and the project is not on Windows");
    }
    return;
  }
  const names = path.replace(/^[a-z]:(?=[\\/])/i, "").split(/[\\/]/).filter((name) => name !== "." && name !== "..");
  if (names.some((name) => SPECIAL_ON_WINDOWS.test(name))) throw refusal("is not the name of a plain file on Windows");
}
