/** One session's MCP servers, behind one tool that describes a server or calls it. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import type { Tool } from "@modelcontextprotocol/client";
import { Failure, messageOf } from "../../common/errors.ts";
import { within } from "../../common/waiting.ts";
import type { ToolDefinition, ToolResult } from "../../plugin/protocol.ts";
import { type Arguments, definitionOf } from "../../project/definitions.ts";
import { textResult } from "../../project/project.ts";
import { type McpOptions, McpServer } from "./mcp_server.ts";

const START_DEADLINE_MS = 20_000;
/** Of each server's tools, so many are named in the description, which the model reads with every call. */
const MOST_NAMED = 40;

interface Started {
  name: string;
  server: McpServer;
  tools: Tool[];
}

export class McpServers {
  readonly #servers: McpServer[] = [];
  readonly #ended = new Set<McpServer>();
  readonly #closing = new AbortController();
  readonly #started: Promise<Started[]>;

  constructor(
    entries: acp.McpServer[],
    options: McpOptions,
    private readonly warn: (text: string) => void,
    private readonly startDeadlineMs = START_DEADLINE_MS,
  ) {
    this.#started = Promise.all(entries.map((entry) => this.#start(entry, options)));
  }

  /** Waits for the servers that are still starting. Undefined if none has a tool. */
  async definition(): Promise<ToolDefinition | undefined> {
    const lines = (await this.#working()).map(({ name, tools }) => {
      const names = tools.slice(0, MOST_NAMED).map((tool) => tool.name.slice(0, 64));
      return `- ${JSON.stringify(name)}: ${names.join(", ")}${tools.length > MOST_NAMED ? ", and more" : ""}`;
    });
    const about =
      "Use an MCP server of the user's editor. Give only `server` to learn its tools and their arguments, " +
      "then call one with `tool` and `arguments`. The servers and their tools:";
    return lines.length > 0 ? definitionOf("project_mcp", [about, ...lines].join("\n")) : undefined;
  }

  /** With `onlyReads`, a tool is called only if its server says that it changes nothing. */
  async call(
    { server: serverName, tool: toolName, arguments: input = {} }: Arguments<"project_mcp">,
    { onlyReads, signal }: { onlyReads: boolean; signal: AbortSignal },
  ): Promise<ToolResult> {
    const { server, tools } = oneNamed("server", serverName, await this.#working());
    if (!toolName) {
      const described = tools.map(({ name, description, inputSchema }) => ({
        name,
        description,
        arguments: inputSchema,
      }));
      return textResult(described.map((tool) => JSON.stringify(tool)).join("\n"));
    }
    if (onlyReads && !oneNamed("tool", toolName, tools).annotations?.readOnlyHint) {
      throw new Failure("failed", `This thread's access is read-only, and ${toolName} may change something.`);
    }
    return await server.call(oneNamed("tool", toolName, tools).name, input, signal);
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.all(this.#servers.map((server) => server.close()));
  }

  async #working(): Promise<Started[]> {
    return (await this.#started).filter(({ server, tools }) => !this.#ended.has(server) && tools.length > 0);
  }

  async #start(entry: acp.McpServer, options: McpOptions): Promise<Started> {
    const { name } = entry;
    const giveUp = (cause: string) => {
      this.#ended.add(server);
      server.close();
      if (!this.#closing.signal.aborted) this.warn(`The MCP server "${name}" is not in use. ${cause}`);
      return [];
    };
    const server: McpServer = new McpServer(entry, options, ({ message }) => giveUp(message));
    this.#servers.push(server);
    const starting = server.start(this.#closing.signal);
    const late = within(this.startDeadlineMs, starting).then(() => {
      throw new Error(`It did not answer in ${this.startDeadlineMs / 1000} s.`);
    });
    return { name, server, tools: await Promise.race([starting, late]).catch((error) => giveUp(messageOf(error))) };
  }
}

function oneNamed<Item extends { name: string }>(what: string, name: string, items: Item[]): Item {
  const item = items.find((each) => each.name === name);
  if (item) return item;
  throw new Failure(
    "not_found",
    `There is no ${what} "${name}".`,
    `Use one of: ${items.map((each) => each.name).join(", ")}.`,
  );
}
