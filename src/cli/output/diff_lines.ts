import { structuredPatch } from "diff";
import type { Diff } from "../../turn/events.ts";

/** Past this many changed lines a diff takes long to find and says little, so all the text is shown as replaced. */
const MOST_EDITS = 2_000;

/** A change as a header and signed lines. It has no line numbers, since a `Diff` may be any stretch of its file. */
export function unifiedLines({ path, oldText, newText }: Diff): string[] {
  const signed = (sign: string, text: string) =>
    text ? text.replace(/\n$/, "").split("\n").map((line) => sign + line) : [];
  const patch = structuredPatch("", "", oldText ?? "", newText, "", "", { context: 3, maxEditLength: MOST_EDITS });
  const hunks = patch?.hunks.map(({ lines }) => lines.filter((line) => !line.startsWith("\\"))) ??
    [[...signed("-", oldText ?? ""), ...signed("+", newText)]];
  return hunks.flatMap((lines) => [`@@ ${path}`, ...lines]);
}
