/** The gateway's lists of agents, models and commands, each fetched once for a connection. */
import * as z from "zod";
import { isFailure } from "../../common/errors.ts";
import { lenient, listOf, maybeBoolean, maybeCount, maybeString } from "../../common/lenient.ts";
import { dialectOf } from "../dialect.ts";
import type { Gateway } from "../gateway.ts";
import { defaultAgentOf } from "./keys.ts";
import { sessionRow, thinkingLevels } from "./row.ts";

const agent = z.object({
  agentRuntime: sessionRow.shape.agentRuntime,
  id: z.string(),
  name: maybeString,
  workspace: maybeString,
  model: lenient(z.object({ primary: maybeString })),
  thinkingLevels,
  thinkingDefault: maybeString,
});

const model = z.object({
  id: z.string(),
  provider: z.string(),
  name: maybeString,
  alias: maybeString,
  contextWindow: maybeCount,
  available: maybeBoolean,
  thinkingLevels,
  thinkingDefault: maybeString,
});

const command = z.object({
  name: z.string(),
  textAliases: listOf(z.string()),
  source: maybeString,
  description: z.string().catch(""),
  acceptsArgs: maybeBoolean,
  args: listOf(z.object({
    name: z.string(),
    required: maybeBoolean,
    choices: listOf(z.object({ value: z.string() })),
  })),
});

export type Agent = z.infer<typeof agent>;
export type Model = z.infer<typeof model>;
export type SlashCommand = z.infer<typeof command>;

export class Catalog {
  readonly #lists = new Map<string, Promise<unknown[]>>();

  constructor(private readonly gateway: Gateway) {
    gateway.listen({ onOffline: () => this.#lists.clear() });
  }

  agents(): Promise<Agent[]> {
    return this.#list("agents", {}, agent);
  }

  /** A gateway with several agents and no default refuses to list without one. */
  async models(agentId: string | undefined): Promise<Model[]> {
    const hello = await this.gateway.ready();
    const params = dialectOf(hello).listsModelsByAgent ? { agentId: agentId ?? defaultAgentOf(hello) } : {};
    return await this.#list("models", params, model);
  }

  commands(agentId: string | undefined): Promise<SlashCommand[]> {
    return this.#list("commands", { agentId, scope: "text", includeArgs: true }, command);
  }

  /** A list that the gateway refuses reads as empty, and is asked for again next time: a session can do without. */
  #list<Item>(name: string, params: object, item: z.ZodType<Item>): Promise<Item[]> {
    const key = name + JSON.stringify(params);
    const list = this.#lists.get(key) as Promise<Item[]> | undefined ??
      this.gateway.call(`${name}.list`, params, z.object({ [name]: listOf(item) })).then(
        (reply) => reply[name] ?? [],
        (error) => {
          this.#lists.delete(key);
          if (isFailure(error, "failed")) return [];
          throw error;
        },
      );
    this.#lists.set(key, list);
    return list;
  }
}
