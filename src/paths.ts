import { isAbsolute, relative, resolve, sep } from "node:path";

/** `path` made absolute, if it lies within `folder`. Only the names are compared: a symbolic link is not followed. */
export function pathWithin(folder: string, path: string): string | undefined {
  if (path.startsWith("~") || path.includes("\0") || /^[a-z][a-z0-9+.-]+:\/\//i.test(path)) return undefined;
  const absolute = resolve(folder, path);
  const [first] = relative(folder, absolute).split(sep);
  return first === ".." || isAbsolute(relative(folder, absolute)) ? undefined : absolute;
}
