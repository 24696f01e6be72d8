/** A run's changes as edits that an editor draws, for what no call showed: a shell's work, or a write with no diff. */
import { parsePatch, type StructuredPatch } from "diff";
import { resolve } from "node:path";
import type { Diff, TurnEvent } from "../../turn/events.ts";
import type { Changes } from "../changes/changes.ts";

/** An editor opens a buffer for each. */
const MOST_FILES = 30;
const NO_FILE = "/dev/null";

/** `shown` holds the absolute paths whose diffs the editor has already. */
export function editsOf(changes: Changes, folder: string, shown: ReadonlySet<string>): TurnEvent[] {
  if ("unknown" in changes || !changes.diff) return [];
  const patches = changes.diff.text.split(/^(?=diff --git )/m).flatMap(patchOf)
    .filter((patch) => patch.hunks.length > 0 && !shown.has(resolve(folder, nameOf(patch))));
  return patches.slice(0, MOST_FILES).flatMap((patch): TurnEvent[] => {
    const name = nameOf(patch);
    const diffs = patch.hunks.map(({ lines }): Diff => ({
      path: resolve(folder, name),
      oldText: patch.oldFileName === NO_FILE ? null : sideOf(lines, "-"),
      newText: sideOf(lines, "+"),
    }));
    const id = `changed ${name}`;
    return [
      { type: "tool_started", id, call: { name: "changes", title: `Changed ${name}`, kind: "edit" } },
      { type: "tool_finished", id, outcome: { ok: true, output: "", diffs } },
    ];
  });
}

/** Git writes each byte beyond ASCII in octal. */
function nameOf({ oldFileName, newFileName }: StructuredPatch): string {
  const written = (newFileName === NO_FILE ? oldFileName : newFileName) ?? "";
  const decoded = (octal: string) =>
    new TextDecoder().decode(Uint8Array.from(octal.split("\\").slice(1), (byte) => parseInt(byte, 8)));
  return written.replace(/^[ab]\//, "").replace(/(\\[0-3][0-7]{2})+/g, decoded);
}

/** Masking a secret that spans lines spoils a hunk's counts. That file is still named among the run's changes. */
function patchOf(text: string): StructuredPatch[] {
  try {
    return parsePatch(text);
  } catch {
    return [];
  }
}

function sideOf(lines: string[], sign: "+" | "-"): string {
  return lines.filter(([mark]) => mark === " " || mark === sign).map((line) => `${line.slice(1)}\n`).join("");
}
