/** What an edit has changed, in the form that the ledger keeps, and the way back from it. No I/O. */
import { structuredPatch, type StructuredPatchHunk } from "diff";
import { sha256Hex } from "../common/digest.ts";
import type { Diff, ToolOutcome, TurnEvent } from "../turn/events.ts";

const CONTEXT_LINES = 3;
/** Past this many changed lines a diff takes long to find, so all between the first and the last counts as replaced. */
const MOST_EDITS = 2_000;

export type Edit = Required<Pick<ToolOutcome, "diffs" | "locations" | "change">>;

/** Each with its line end. */
const linesOf = (text: string) => text ? text.split(/(?<=\n)/) : [];

/** Their starts are counted from 0. */
function hunksOf(before: string[], after: string[]): StructuredPatchHunk[] {
  const shortest = Math.min(before.length, after.length);
  let [start, end] = [0, 0];
  while (start < shortest && before[start] === after[start]) start++;
  while (start + end < shortest && before.at(-1 - end) === after.at(-1 - end)) end++;
  [start, end] = [Math.max(0, start - CONTEXT_LINES), Math.max(0, end - CONTEXT_LINES)];
  const [from, to] = [before, after].map((lines) => lines.slice(start, lines.length - end)) as [string[], string[]];
  const signed = (sign: string, lines: string[]) => lines.map((line) => sign + line.replace(/\n$/, ""));
  const options = { context: CONTEXT_LINES, maxEditLength: MOST_EDITS };
  const hunks = structuredPatch("", "", from.join(""), to.join(""), "", "", options)?.hunks;
  if (hunks) {
    return hunks.map((hunk) => ({ ...hunk, oldStart: start + hunk.oldStart - 1, newStart: start + hunk.newStart - 1 }));
  }
  const lines = [...signed("-", from), ...signed("+", to)];
  return [{ oldStart: start, newStart: start, oldLines: from.length, newLines: to.length, lines }];
}

const contextAbove = ({ lines }: StructuredPatchHunk) => lines.findIndex((line) => !line.startsWith(" "));

export function editOf(path: string, before: string | null, after: string): Edit {
  const change = { before: before === null ? null : sha256Hex(before), after: sha256Hex(after) };
  if (before === null) {
    const diffs = [{ path, oldText: null, newText: after }];
    return { diffs, locations: [{ path, line: 1 }], change: { ...change, starts: [0] } };
  }
  const [from, to] = [linesOf(before), linesOf(after)];
  const hunks = hunksOf(from, to);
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
  return hunksOf(linesOf(before ?? ""), linesOf(after)).flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
    `@@ -${oldStart + Math.sign(oldLines)},${oldLines} +${newStart + Math.sign(newLines)},${newLines} @@`,
    ...lines.map((line) => line.replace(/\r$/, "")),
  ]).join("\n");
}
