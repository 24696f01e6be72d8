import {
  basename,
  dirname,
  isAbsolute,
  join,
  nodeModule,
  type PathStyle,
  posix,
  relative,
  resolve,
  sep,
} from "./builtins.ts";
import { shareOf } from "./windows.ts";

/**
 * `path` made absolute from `folder`, if it lies within that or one of `further`.
 * Only the names are compared: a symbolic link is not followed.
 */
export function pathWithin(folder: string, path: string, further: string[] = []): string | undefined {
  if (path.startsWith("~") || path.includes("\0") || /^[a-z][a-z0-9+.-]+:\/\//i.test(path)) return undefined;
  const absolute = resolve(folder, path);
  const ways = [folder, ...further].map((each) => relative(each, absolute));
  return ways.some((way) => way.split(sep)[0] !== ".." && !isAbsolute(way)) ? absolute : undefined;
}

/** The system that a path is written for, which may not be ours. */
export function pathStyleOf(path: string): PathStyle {
  return /^([A-Za-z]:|\\\\)/.test(path) ? nodeModule("node:path").win32 : posix;
}

export const isAbsoluteAnywhere = (path: string): boolean => pathStyleOf(path).isAbsolute(path);

/** Compares the names alone, as their own system would. */
export function sameFolder(first: string, second: string): boolean {
  return plainSpelling(first) === plainSpelling(second);
}

function plainSpelling(folder: string): string {
  const name = folder.normalize("NFC");
  const style = pathStyleOf(name);
  if (style === posix) return posix.normalize(`${name}/`);
  return style.normalize(`${name.replace(/^\\\\\?\\(?=.:)/, "")}\\`).toLowerCase();
}

/** Follows links as far as it can: the path may not exist yet, or lie where this worker may not look. */
export function realSpelling(path: string): string {
  try {
    return Deno.realPathSync(path);
  } catch {
    return dirname(path) === path ? path : join(realSpelling(dirname(path)), basename(path));
  }
}

/** Also by way of a mapped drive or a link. */
export function isOnShare(path: string): boolean {
  return shareOf(path) !== undefined || shareOf(realSpelling(path)) !== undefined;
}

/** What a file system that ignores letter case and the form of accents takes a name for. Upper case makes "ſ" an "s". */
export const folded = (path: string): string => path.normalize("NFC").toUpperCase().toLowerCase();

export function isFile(path: string): boolean {
  try {
    return Deno.statSync(path).isFile;
  } catch {
    return false;
  }
}
