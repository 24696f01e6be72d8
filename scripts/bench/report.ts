/** Figures as the docs show them. */
import { availableParallelism, cpus, totalmem } from "node:os";

const FIGURE = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

export const figure = (value: number): string => FIGURE.format(value);

/** The first row is the heading. It is padded as `deno fmt` would, so that it can be pasted. */
export function markdownTable([heading = [], ...rows]: string[][]): string {
  const widths = heading.map((title, column) => Math.max(title.length, ...rows.map((row) => row[column]!.length)));
  const line = (cells: string[]) => `| ${cells.map((cell, column) => cell.padEnd(widths[column]!)).join(" | ")} |`;
  return [heading, widths.map((width) => "-".repeat(width)), ...rows].map(line).join("\n");
}

export function hardware(): string {
  const machine = `${availableParallelism()} cores of ${cpus()[0]?.model} with ${Math.round(totalmem() / 2 ** 30)} GB`;
  return `${machine}, Linux ${Deno.build.arch} and Deno ${Deno.version.deno}`;
}
