/** Writes the commands and flags of docs/flags.md from the commands' own tables. A test fails when it is out of date. */
import { join } from "node:path";
import type { Command } from "../src/cli/command.ts";
import { COMMANDS } from "../src/cli/commands/mod.ts";
import { FLAG_GROUPS, groupsIn } from "../src/cli/help.ts";
import type { Flag, FlagTable } from "../src/common/flags.ts";
import { PROJECT_ROOT } from "./project.ts";
import { runScript } from "./run_script.ts";

export const FLAGS_PAGE = join(PROJECT_ROOT, "docs", "flags.md");

const GENERATED = /(?<=<!-- Written by .*-->\n)[^]*(?=<!-- End of what the script writes)/;

function without(flags: FlagTable, groups: FlagTable[]): FlagTable {
  return Object.fromEntries(
    Object.entries(flags).filter(([name, flag]) => !groups.some((each) => each[name] === flag)),
  );
}

function table(header: string[], rows: string[][]): string {
  return [header, header.map(() => "-"), ...rows]
    .map((cells) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`).join("\n");
}

const withCodeFlags = (text: string) => text.replace(/--[a-z-]+|~\/[\w./-]+/g, "`$&`");

function flagRow([name, { short, value, aliases = [], help }]: [string, Flag]): string[] {
  const spellings = [
    `--${name}${value ? ` ${value}` : ""}`,
    ...short ? [`-${short}`] : [],
    ...aliases.map((alias) => `--${alias}`),
  ];
  return [spellings.map((each) => `\`${each}\``).join(", "), withCodeFlags(help)];
}

const flagTable = (flags: FlagTable) => table(["Flag", "Meaning"], Object.entries(flags).map(flagRow));

function commandSection(name: string, { usage, about, flags }: Command): string[] {
  const shared = groupsIn(flags);
  const own = without(flags, shared.map(([, group]) => group));
  const names = shared.map(([heading]) => heading.toLowerCase());
  const links = new Intl.ListFormat("en-GB").format(names.map((group) => `[${group}](#${group}-flags)`));
  return [
    `### \`${name}\``,
    `\`claw-acp ${usage}\``,
    withCodeFlags(about.replaceAll("\n", " ")),
    ...Object.keys(own).length > 0 ? [flagTable(own)] : [],
    ...links ? [`It takes the ${links} flags.`] : [],
  ];
}

/** `page` with its generated part made anew, and formatted. */
export async function updatedPage(page: string): Promise<string> {
  const commands = Object.entries(COMMANDS);
  const sections = commands.map(async ([name, { load }]) => commandSection(name, (await load()).command));
  const blocks = [
    "## Commands",
    table(
      ["Command", "Does"],
      commands.map(([name, { summary }]) => [`[\`${name}\`](#${name.replace(" ", "-")})`, summary]),
    ),
    ...(await Promise.all(sections)).flat(),
    "## Shared flags",
    ...Object.entries(FLAG_GROUPS).flatMap(([heading, flags]) => [`### ${heading} flags`, flagTable(flags)]),
  ];
  if (!GENERATED.test(page)) throw new Error(`${FLAGS_PAGE} has lost the comments around its generated part.`);
  return await formatted(page.replace(GENERATED, () => `\n${blocks.join("\n\n")}\n\n`));
}

async function formatted(markdown: string): Promise<string> {
  const args = ["fmt", "--ext", "md", "-"];
  const formatter = new Deno.Command(Deno.execPath(), { args, cwd: PROJECT_ROOT, stdin: "piped", stdout: "piped" })
    .spawn();
  await new Blob([markdown]).stream().pipeTo(formatter.stdin);
  const { success, stdout } = await formatter.output();
  if (!success) throw new Error("deno fmt failed.");
  return new TextDecoder().decode(stdout);
}

if (import.meta.main) {
  await runScript(async () => Deno.writeTextFile(FLAGS_PAGE, await updatedPage(await Deno.readTextFile(FLAGS_PAGE))));
}
