import type * as acp from "@agentclientprotocol/sdk/unstable";
import type { SlashCommand } from "../../gateway/sessions/catalog.ts";

/** The gateway's slash commands, each under the name that a user types, and then the bridge's `own`. */
export function availableCommandsOf(
  commands: SlashCommand[],
  own: readonly acp.AvailableCommand[] = [],
): acp.AvailableCommand[] {
  const byName = new Map(commands.map((command) => {
    const aliases = command.textAliases.map((alias) => alias.replace(/^\//, ""));
    return [aliases.includes(command.name) ? command.name : aliases[0] ?? command.name, command];
  }));
  for (const { name } of own) byName.delete(name);
  const listed = [...byName].map(([name, { description, acceptsArgs, args }]) => ({
    name,
    description,
    ...acceptsArgs && { input: { hint: args.map(hintOf).join(" ") || "[arguments]" } },
  }));
  return [...listed, ...own.map(({ name, description, input }) => ({ name, description, input }))];
}

function hintOf({ name, required, choices }: SlashCommand["args"][number]): string {
  const words = choices.map(({ value }) => value).join("|") || name;
  return required ? `<${words}>` : `[${words}]`;
}
