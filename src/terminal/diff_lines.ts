import { structuredPatch } from "diff";
import type { Diff } from "../turn/events.ts";

/** Past this many changed lines a diff takes long to find and says little, so all the text is shown as replaced. */
const MOST_EDITS = 2_000;

/** Its first lines are counted from 1 within the `Diff`, which may be any stretch of its file. */
export interface Hunk {
  oldStart: number;
  newStart: number;
  /** Each begins with "+", "-" or a space. */
  lines: string[];
}

export function hunksOf({ oldText, newText }: Diff): Hunk[] {
  const signed = (sign: string, text: string) =>
    text ? text.replace(/\n$/, "").split("\n").map((line) => sign + line) : [];
  const patch = structuredPatch("", "", oldText ?? "", newText, "", "", { context: 3, maxEditLength: MOST_EDITS });
  return patch?.hunks.map((hunk) => ({ ...hunk, lines: hunk.lines.filter((line) => !line.startsWith("\\")) })) ??
    [{ oldStart: 1, newStart: 1, lines: [...signed("-", oldText ?? ""), ...signed("+", newText)] }];
}

/** A change as a header and signed lines. */
export function unifiedLines(diff: Diff): string[] {
  return hunksOf(diff).flatMap(({ lines }) => [`@@ ${diff.path}`, ...lines]);
}
