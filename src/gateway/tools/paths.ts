/** Paths on the gateway's host, whose system may not be ours. `root` is the folder where its tools run. */
import { pathStyleOf } from "../../common/paths.ts";

/** Undefined where only the gateway could tell, as for `~/a`. */
export function absolutePath(path: string, root: string): string | undefined {
  const style = pathStyleOf(root);
  if (style.isAbsolute(path)) return style.normalize(path);
  return path.startsWith("~") || !style.isAbsolute(root) ? undefined : style.join(root, path);
}

/** Relative to `root` for a path inside it. */
export function shortPath(path: string, root: string): string {
  const { sep } = pathStyleOf(root);
  const absolute = absolutePath(path, root) ?? path;
  const prefix = root.endsWith(sep) ? root : root + sep;
  return root && absolute.startsWith(prefix) ? absolute.slice(prefix.length) : absolute;
}

/** The nearest line that a file can have. ACP has no room for one past 32 bits. */
export function lineNumber(given: number): number | undefined {
  return given < 2 ** 32 ? Math.max(1, Math.trunc(given)) : undefined;
}
