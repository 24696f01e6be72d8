import { isAbsolute, posix, relative, resolve, sep, win32 } from "node:path";

/** `path` made absolute, if it lies within `folder`. Only the names are compared: a symbolic link is not followed. */
export function pathWithin(folder: string, path: string): string | undefined {
  if (path.startsWith("~") || path.includes("\0") || /^[a-z][a-z0-9+.-]+:\/\//i.test(path)) return undefined;
  const absolute = resolve(folder, path);
  const [first] = relative(folder, absolute).split(sep);
  return first === ".." || isAbsolute(relative(folder, absolute)) ? undefined : absolute;
}

/** The system that a path is written for, which may not be ours. */
export function pathStyleOf(path: string): typeof posix {
  return /^([A-Za-z]:|\\\\)/.test(path) ? win32 : posix;
}

export const isAbsoluteAnywhere = (path: string): boolean => pathStyleOf(path).isAbsolute(path);

/** Compares the names alone, as their own system would. */
export function sameFolder(first: string, second: string): boolean {
  return plainSpelling(first) === plainSpelling(second);
}

function plainSpelling(folder: string): string {
  const name = folder.normalize("NFC");
  if (pathStyleOf(name) === posix) return posix.normalize(`${name}/`);
  return win32.normalize(`${name.replace(/^\\\\\?\\(?=.:)/, "")}\\`).toLowerCase();
}
