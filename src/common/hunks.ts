/** Compares two texts by line, in bounded time. Lines are counted from 1, and each begins with "+", "-" or a space. */
import { structuredPatch, type StructuredPatchHunk as Hunk } from "diff";
import { linesIn } from "./lines.ts";

export type { Hunk };

export const CONTEXT_LINES = 3;
/** Past this many changed lines a diff takes long to find and says little, so all the text counts as replaced. */
export const MOST_EDITS = 2_000;

/** As in a patch, where a line that begins with a backslash tells of a missing line end. */
export function patchHunksOf(before: string, after: string): Hunk[] {
  const patch = structuredPatch("", "", before, after, "", "", { context: CONTEXT_LINES, maxEditLength: MOST_EDITS });
  if (patch) return patch.hunks;
  const [removed, added] = [linesIn(before).map((line) => `-${line}`), linesIn(after).map((line) => `+${line}`)];
  return [{
    oldStart: 1,
    newStart: 1,
    oldLines: removed.length,
    newLines: added.length,
    lines: [...removed, ...added],
  }];
}

/** For a reader, who is shown only the texts' own lines. */
export function hunksOf(before: string, after: string): Hunk[] {
  return patchHunksOf(before, after).map((hunk) => ({ ...hunk, lines: hunk.lines.filter((line) => line[0] !== "\\") }));
}
