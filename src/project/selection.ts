/** The files that a listing or a search is about, and how it names them. No I/O. */
import { basename, isAbsolute, sep } from "node:path";
import type { Resolved } from "./boundary.ts";
import { globTest } from "./glob.ts";
import { withTimeLimit } from "./pattern.ts";

/** Of all lines of a listing or a search, with their line ends. */
export const MOST_CHARS = 50_000;

/** A backslash, but for those that escape a pair of brackets. */
const WINDOWS_SEPARATOR = /\\(?![\])]|[[(][^\\]*\\[\])])/g;

export interface Selection {
  /** From the folder that was asked for. Where a file was, its way is empty. */
  ways: string[];
  /** Put before a way, it gives the file's name for the model. */
  prefix: string;
}

/** A glob may be meant from the folder that was asked for, from the project, or from the system's root. */
export function select({ name, path }: Resolved, ways: string[], glob: string | undefined): Selection {
  const isFile = ways[0] === "";
  const prefixOf = (start: string) => start.replaceAll(sep, "/").replace(/\/?$/, isFile ? "" : "/");
  const prefix = name === "." ? "" : prefixOf(name);
  if (!glob) return { ways, prefix };

  const starts = new Set([isFile ? basename(path) : "", prefix]);
  if (isAbsolute(glob.replace(/^!/, ""))) starts.add(prefixOf(path));
  return withTimeLimit("The glob", () => {
    const matches = globTest(sep === "/" ? glob : glob.replace(WINDOWS_SEPARATOR, "/"), [...starts]);
    return { ways: ways.filter(matches), prefix };
  });
}

/** A name with a line end in it must not pass for two lines. */
export function shownName(name: string): string {
  return /[\p{Cc}\u2028\u2029]/u.test(name) ? JSON.stringify(name) : name;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** Takes counts by the noun for one. Empty if all are zero. */
export function passedOver(counts: Record<string, number>): string {
  const parts = Object.entries(counts).filter(([, count]) => count > 0).map(([noun, count]) => counted(count, noun));
  return parts.length > 0 ? `Passed over: ${parts.join(", ")}.` : "";
}
