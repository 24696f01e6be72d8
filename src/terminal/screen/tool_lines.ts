/** Tool calls, their changes and their output as lines of the screen. No I/O. */
import { relative } from "node:path";
import { hunksOf } from "../../common/hunks.ts";
import { pathWithin } from "../../common/paths.ts";
import type { Diff, Location, ToolCall, ToolOutcome } from "../../turn/events.ts";
import type { RunningCall } from "../../turn/fold.ts";
import { shortened } from "../../turn/text.ts";
import { closingLines, OUTPUT_LINES } from "../wording.ts";
import { oneLine, outputLines, spelledOut } from "../inert.ts";
import { cyan, dim, green, paint, plain, red, wrapped } from "./theme.ts";

const RUNNING_LINES = 3;
const RUNNING_CHARS = 2_000;
const DIFF_LINES = 30;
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
  const lines = outputLines(tail.slice(-RUNNING_CHARS)).slice(-RUNNING_LINES);
  return [`${cyan("○")} ${clipped(oneLine(title))}`, ...lines.map((line) => dim(`  ${clipped(oneLine(line))}`))];
}

/** What is shown by default. Where that is not all, `whole` gives all. */
export interface Folded {
  lines: string[];
  whole?(layout: Layout): string[];
}

const foldMark = (what: string): string => dim(`  … ${what} (Ctrl-O)`);

export const counted = (count: number, word: string): string => `${count} ${word}${count === 1 ? "" : "s"}`;

export function finishedLines(call: ToolCall, outcome: ToolOutcome, layout: Layout): Folded {
  const framed = (body: string[], { width }: Layout) => {
    const [first = "", ...rest] = wrapped(clipped(oneLine(call.title)), width - 2);
    const closing = closingLines(outcome).map(([text, style]) => paint(style)(text));
    return [`${(outcome.ok ? green : red)("●")} ${first}`, ...rest.map((line) => `  ${line}`), ...body, ...closing];
  };
  if (outcome.diffs?.length) {
    const lines = diffLines(outcome, layout);
    if (lines.length <= DIFF_LINES) return { lines: framed(lines, layout) };
    const start = [...lines.slice(0, DIFF_LINES), foldMark(counted(lines.length - DIFF_LINES, "more line"))];
    return { lines: framed(start, layout), whole: (layout) => framed(diffLines(outcome, layout), layout) };
  }
  const lines = outputLines(outcome.output);
  const tail = outcome.ok && call.kind === "read" ? [] : lines.slice(-OUTPUT_LINES);
  const hidden = lines.length - tail.length;
  const body = tail.flatMap((line) => wrapped(clipped(line), layout.width, dim, "  "));
  if (hidden === 0 && tail.every((line) => clipped(line) === line)) return { lines: framed(body, layout) };
  const mark = foldMark(hidden > 0 ? counted(hidden, tail.length > 0 ? "earlier line" : "line") : "long lines");
  return { lines: framed([mark, ...body], layout), whole: (layout) => framed(outputLines(outcome.output), layout) };
}

/** A stretch whose place in its file is unknown gets no numbers, rather than wrong ones. */
export function diffLines({ diffs = [], locations = [], areWhole }: PlacedDiffs, { width, folder }: Layout): string[] {
  return diffs.flatMap((diff, index) => {
    const location = locations.length === diffs.length ? locations[index] : undefined;
    const start = areWhole || diff.oldText === null ? 1 : startOf(diff, location);
    const inside = pathWithin(folder, diff.path);
    const name = wrapped(spelledOut(inside ? relative(folder, inside) : diff.path), width, cyan, "  ");
    return hunksOf(diff.oldText ?? "", diff.newText).flatMap(({ oldStart, newStart, lines }, hunk) => {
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
