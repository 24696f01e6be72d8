/** Asks a gateway which words it acts on. */
import * as z from "zod";
import { isFailure } from "../../common/errors.ts";
import { maybeString } from "../../common/lenient.ts";
import type { Gateway } from "../gateway.ts";
import type { SlashCommand } from "./catalog.ts";
import type { Vocabulary } from "./directives.ts";

const models = z.record(z.string(), z.object({ alias: maybeString }));
const configuration = z.object({
  config: z.object({ agents: z.object({ defaults: z.object({ models: models.optional() }).optional() }).optional() }),
});

export function namesOf(commands: SlashCommand[]): string[] {
  return commands.flatMap(({ name, textAliases }) => [name, ...textAliases])
    .map((name) => name.replace(/^\//, "").toLowerCase());
}

/** Gives nothing where the gateway will not say. `models.list` would leave out the aliases of models that it hides. */
export async function readVocabulary(gateway: Gateway, commands: SlashCommand[]): Promise<Vocabulary | undefined> {
  if (commands.length === 0) return undefined;
  const reply = await gateway.call("config.get", {}, configuration).catch((error) => {
    if (!isFailure(error, "failed")) throw error;
  });
  if (!reply) return undefined;
  return {
    modelAliases: Object.values(reply.config.agents?.defaults?.models ?? {}).flatMap(({ alias }) =>
      alias?.trim() || []
    ),
    skills: namesOf(commands.filter(({ source }) => source === "skill")),
    commands: namesOf(commands),
  };
}
