import type * as acp from "@agentclientprotocol/sdk/unstable";
import type { SlashCommand } from "../../gateway/sessions/catalog.ts";

/** The gateway's slash commands, each under the name that a user types. */
export function availableCommandsOf(commands: SlashCommand[]): acp.AvailableCommand[] {
  const byName = new Map(commands.map((command) => {
    const aliases = command.textAliases.map((alias) => alias.replace(/^\//, ""));
    return [aliases.includes(command.name) ? command.name : aliases[0] ?? command.name, command];
  }));
  return [...byName].map(([name, { description, acceptsArgs, args }]) => ({
    name,
    description,
    ...acceptsArgs && { input: { hint: args.map(hintOf).join(" ") || "[arguments]" } },
  }));
}

function hintOf({ name, required, choices }: SlashCommand["args"][number]): string {
  const words = choices.map(({ value }) => value).join("|") || name;
  return required ? `<${words}>` : `[${words}]`;
}
