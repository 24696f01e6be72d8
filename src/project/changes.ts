/** What an edit has changed, in the form that the ledger keeps, and the way back from it. No I/O. */
import { sha256Hex } from "../common/digest.ts";
import { CONTEXT_LINES, type Hunk, patchHunksOf } from "../common/hunks.ts";
import { commonEnds } from "../common/lines.ts";
import type { Diff, ToolOutcome, TurnEvent } from "../turn/events.ts";

export type Edit = Required<Pick<ToolOutcome, "diffs" | "locations" | "change">>;

/** Each with its line end. */
const linesOf = (text: string) => text ? text.split(/(?<=\n)/) : [];

/** Only what lies between the first and the last change is compared. Their starts are counted from 0. */
function hunksInFile(before: string[], after: string[]): Hunk[] {
  const [start = 0, end = 0] = commonEnds(before, after).map((count) => Math.max(0, count - CONTEXT_LINES));
  const middleOf = (lines: string[]) => lines.slice(start, lines.length - end).join("");
  return patchHunksOf(middleOf(before), middleOf(after))
    .map((hunk) => ({ ...hunk, oldStart: start + hunk.oldStart - 1, newStart: start + hunk.newStart - 1 }));
}

const contextAbove = ({ lines }: Hunk) => lines.findIndex((line) => !line.startsWith(" "));

export function editOf(path: string, before: string | null, after: string): Edit {
  const change = { before: before === null ? null : sha256Hex(before), after: sha256Hex(after) };
  if (before === null) {
    const diffs = [{ path, oldText: null, newText: after }];
    return { diffs, locations: [{ path, line: 1 }], change: { ...change, starts: [0] } };
  }
  const [from, to] = [linesOf(before), linesOf(after)];
  const hunks = hunksInFile(from, to);
  return {
    diffs: hunks.map(({ oldStart, oldLines, newStart, newLines }) => ({
      path,
      oldText: from.slice(oldStart, oldStart + oldLines).join(""),
      newText: to.slice(newStart, newStart + newLines).join(""),
    })),
    locations: hunks.map((hunk) => ({ path, line: hunk.newStart + contextAbove(hunk) + 1 })),
    change: { ...change, starts: hunks.map(({ newStart }) => newStart) },
  };
}

/** By path, in the order in which they were made. */
export function editsIn(events: readonly TurnEvent[]): Map<string, Edit[]> {
  const edits = events.flatMap((event) =>
    event.type === "tool_finished" && event.outcome.change ? event.outcome as Edit : []
  );
  return Map.groupBy(edits.filter(({ diffs }) => diffs.length > 0), ({ diffs }) => diffs[0]!.path);
}

/** The text before `edits`, or null for no file. Undefined if anything else has changed the file among or after them. */
export function textBefore(edits: readonly Edit[], current: string | null): string | null | undefined {
  let text = current;
  for (const { diffs, change: { before, after, starts } } of edits.toReversed()) {
    if (text === null || sha256Hex(text) !== after) return undefined;
    text = before === null ? null : reverted(text, diffs, starts);
    // The ledger masks the gateway's secrets, so a diff that had one cannot give it back.
    if (text !== null && sha256Hex(text) !== before) return undefined;
  }
  return text;
}

function reverted(text: string, diffs: Diff[], starts: number[]): string {
  const lines = linesOf(text);
  diffs.toReversed().forEach(({ oldText, newText }, index) =>
    lines.splice(starts.at(-1 - index)!, linesOf(newText).length, oldText ?? "")
  );
  return lines.join("");
}

export function unifiedDiff(before: string | null, after: string): string {
  return hunksInFile(linesOf(before ?? ""), linesOf(after)).flatMap((
    { oldStart, oldLines, newStart, newLines, lines },
  ) => [
    `@@ -${oldStart + Math.sign(oldLines)},${oldLines} +${newStart + Math.sign(newLines)},${newLines} @@`,
    ...lines.map((line) => line.replace(/\r$/, "")),
  ]).join("\n");
}
