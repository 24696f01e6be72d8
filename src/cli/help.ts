import type { Command } from "./command.ts";
import { COMMANDS } from "./commands/mod.ts";
import { Failure } from "../common/errors.ts";
import type { FlagTable } from "../common/flags.ts";
import { didYouMean } from "../common/suggest.ts";

function columns(rows: [string, string][]): string {
  const width = Math.max(...rows.map(([left]) => left.length));
  return rows.map(([left, right]) => `  ${left.padEnd(width)}  ${right}`).join("\n");
}

/** The commands whose names begin with `prefix`. */
function commandList(prefix = ""): string {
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

/** For words that name no command: the help of their group if they ask for that. Otherwise it throws a hint. */
export function groupHelp([first = "", second = ""]: string[]): string {
  const names = Object.keys(COMMANDS);
  const inGroup = names.filter((name) => name.startsWith(`${first} `));
  if (inGroup.length === 0) {
    const hint = didYouMean(first, [...new Set(names.map((name) => name.split(" ")[0]!))]);
    throw new Failure("usage", `There is no command "${first}".`, hint ?? 'See "claw-acp --help".');
  }
  if (["help", "--help", "-h"].includes(second)) {
    return `Usage: claw-acp ${first} COMMAND [flags]\n\n${commandList(first)}\n\nExamples:\n  claw-acp ${
      inGroup[0]
    } --help`;
  }
  const choices = inGroup.map((name) => name.slice(first.length + 1));
  const remedy = (second && didYouMean(second, choices)) || `Use one of: ${choices.join(", ")}.`;
  throw new Failure("usage", `"${first}" needs one of its commands.`, remedy);
}
