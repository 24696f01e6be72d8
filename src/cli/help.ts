import type { Command } from "./command.ts";
import { COMMANDS } from "./commands/mod.ts";
import { Failure } from "../common/errors.ts";
import type { FlagTable } from "../common/flags.ts";
import { didYouMean } from "../common/suggest.ts";
import { BRIDGE_FLAGS, EDITOR_FLAGS } from "../settings/bridge_flags.ts";
import { CONNECTION_FLAGS } from "../settings/connection.ts";
import { LEDGER_FLAGS } from "../settings/ledger.ts";
import { UNIVERSAL_FLAGS } from "../settings/profile.ts";

const filtered = (flags: FlagTable, keeps: (name: string) => boolean): FlagTable =>
  Object.fromEntries(Object.entries(flags).filter(([name]) => keeps(name)));

/** The flags that several commands share, by their heading. */
export const FLAG_GROUPS: Record<string, FlagTable> = {
  Editor: filtered(EDITOR_FLAGS, (name) => !(name in BRIDGE_FLAGS)),
  Session: filtered(BRIDGE_FLAGS, (name) => !(name in CONNECTION_FLAGS || name in LEDGER_FLAGS)),
  Connection: CONNECTION_FLAGS,
  Ledger: LEDGER_FLAGS,
};

/** The groups that a command takes whole. One flag out of a group counts as the command's own. */
export function groupsIn(flags: FlagTable): [heading: string, group: FlagTable][] {
  return Object.entries(FLAG_GROUPS).filter(([, group]) => Object.keys(group).every((name) => name in flags));
}

function columns(rows: [string, string][]): string {
  const width = Math.max(...rows.map(([left]) => left.length));
  return rows.map(([left, right]) => `  ${left.padEnd(width)}  ${right}`).join("\n");
}

/** The commands whose names begin with `prefix`. */
function commandList(prefix = ""): string {
  const chosen = Object.entries(COMMANDS).filter(([name]) => name.startsWith(prefix));
  return `Commands:\n${columns(chosen.map(([name, { summary }]) => [name, summary]))}`;
}

function flagLists(flags: FlagTable): string[] {
  const groups = [...groupsIn(flags), ["General", UNIVERSAL_FLAGS] as const];
  const headingOf = (name: string) => groups.find(([, group]) => name in group)?.[0];
  return [undefined, ...groups.map(([heading]) => heading)].flatMap((heading) => {
    const rows = Object.entries(flags).filter(([name]) => headingOf(name) === heading)
      .map(([name, { short, value, help }]): [string, string] => [
        `${short ? `-${short}, ` : ""}--${name}${value ? ` ${value}` : ""}`,
        help,
      ]);
    return rows.length > 0 ? `${heading ? `${heading} flags` : "Flags"}:\n${columns(rows)}` : [];
  });
}

export function helpOf(command: Command, flags: FlagTable, withCommands: boolean): string {
  return [
    `Usage: claw-acp ${command.usage}`,
    command.about,
    ...withCommands ? [commandList()] : [],
    ...flagLists(flags),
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
