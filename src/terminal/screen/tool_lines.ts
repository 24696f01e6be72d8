/** RunningCall calls, their changes and their output as lines of the screen. No I/O. */
import { relative } from "node:path";
import { pathWithin } from "../../common/paths.ts";
import type { Diff, Location, ToolCall, ToolOutcome } from "../../turn/events.ts";
import type { RunningCall } from "../../turn/fold.ts";
import { shortened } from "../../turn/text.ts";
import { closingLines, hunksOf, tailOf } from "../wording.ts";
import { inert, oneLine, spelledOut } from "../inert.ts";
import { cyan, dim, green, paint, plain, red, wrapped } from "./theme.ts";

const RUNNING_LINES = 3;
const RUNNING_CHARS = 2_000;
const DIFF_LINES = 200;
const LONGEST_LINE = 1_000;

export interface Layout {
  width: number;
  height: number;
  /** Paths within it are shown relative to it. */
  folder: string;
}

export interface PlacedDiffs {
  diffs?: Diff[];
  /** Where there is one for each diff, it has the first line that the diff changes. */
  locations?: Location[];
  /** Each diff holds all of its file. */
  areWhole?: boolean;
}

export function runningLines({ call: { title }, tail }: RunningCall): string[] {
  const lines = tail.trim() ? inert(tail.slice(-RUNNING_CHARS)).trimEnd().split("\n").slice(-RUNNING_LINES) : [];
  return [`${cyan("○")} ${clipped(oneLine(title))}`, ...lines.map((line) => dim(`  ${clipped(oneLine(line))}`))];
}

export function finishedLines(call: ToolCall, outcome: ToolOutcome, layout: Layout): string[] {
  const { ok, output, diffs } = outcome;
  const [first = "", ...rest] = wrapped(clipped(oneLine(call.title)), layout.width - 2);
  const shown = diffs?.length
    ? firstOf(diffLines(outcome, layout), DIFF_LINES)
    : ok && call.kind === "read"
    ? []
    : tailOf(output).flatMap((line) => wrapped(clipped(inert(line)), layout.width, dim, "  "));
  return [
    `${(ok ? green : red)("●")} ${first}`,
    ...rest.map((line) => `  ${line}`),
    ...shown,
    ...closingLines(outcome).map(([text, style]) => paint(style)(text)),
  ];
}

/** A stretch whose place in its file is unknown gets no numbers, rather than wrong ones. */
export function diffLines({ diffs = [], locations = [], areWhole }: PlacedDiffs, { width, folder }: Layout): string[] {
  return diffs.flatMap((diff, index) => {
    const location = locations.length === diffs.length ? locations[index] : undefined;
    const start = areWhole || diff.oldText === null ? 1 : startOf(diff, location);
    const inside = pathWithin(folder, diff.path);
    const name = wrapped(spelledOut(inside ? relative(folder, inside) : diff.path), width, cyan, "  ");
    return hunksOf(diff).flatMap(({ oldStart, newStart, lines }, hunk) => {
      const next = { old: oldStart, new: newStart };
      const numbered = lines.flatMap((line) => {
        const sign = line.charAt(0);
        const number = sign === "-" ? next.old : next.new;
        if (sign !== "+") next.old++;
        if (sign !== "-") next.new++;
        const gutter = start === undefined ? " " : String(start + number - 1).padStart(6);
        const colour = sign === "+" ? green : sign === "-" ? red : plain;
        return wrapped(spelledOut(line.slice(1).replace(/\r$/, "")), width, colour, `${gutter} ${sign} `);
      });
      return [...hunk === 0 && diffs[index - 1]?.path !== diff.path ? name : [dim("     ⋮")], ...numbered];
    });
  });
}

function startOf({ path, oldText, newText }: Diff, location: Location | undefined): number | undefined {
  if (location?.path !== path || location.line === undefined) return undefined;
  const oldLines = oldText?.split("\n") ?? [];
  const context = newText.split("\n").findIndex((line, index) => line !== oldLines[index]);
  return context < location.line ? location.line - Math.max(0, context) : undefined;
}

export function firstOf(lines: string[], most: number): string[] {
  return lines.length > most ? [...lines.slice(0, most), dim(`  … ${lines.length - most} more lines`)] : lines;
}

const clipped = (line: string) => shortened(line, LONGEST_LINE);
