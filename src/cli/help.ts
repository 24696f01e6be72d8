import type { Command } from "./command.ts";
import { COMMANDS } from "./commands/mod.ts";
import type { FlagTable } from "../common/flags.ts";

function columns(rows: [string, string][]): string {
  const width = Math.max(...rows.map(([left]) => left.length));
  return rows.map(([left, right]) => `  ${left.padEnd(width)}  ${right}`).join("\n");
}

/** The commands whose names begin with `prefix`. */
export function commandList(prefix = ""): string {
  const chosen = Object.entries(COMMANDS).filter(([name]) => name.startsWith(prefix));
  return `Commands:\n${columns(chosen.map(([name, { summary }]) => [name, summary]))}`;
}

export function helpOf(command: Command, flags: FlagTable, withCommands: boolean): string {
  const flagRows = Object.entries(flags).map(([name, { short, value, help }]): [string, string] => [
    `${short ? `-${short}, ` : ""}--${name}${value ? ` ${value}` : ""}`,
    help,
  ]);
  return [
    `Usage: claw-acp ${command.usage}`,
    command.about,
    ...withCommands ? [commandList()] : [],
    `Flags:\n${columns(flagRows)}`,
    `Examples:\n${command.examples.map((example) => `  ${example}`).join("\n")}`,
  ].join("\n\n");
}
