/** One session's MCP servers, behind one tool that describes a server or calls it. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import { Failure } from "../../common/errors.ts";
import type { ToolDefinition, ToolResult } from "../../plugin/protocol.ts";
import { type Arguments, definitionOf } from "../../project/definitions.ts";
import { textResult } from "../../project/project.ts";
import { type McpOptions, McpServer } from "./mcp_server.ts";

/** Of each server's tools, so many are named in the description, which the model reads with every call. */
const MOST_NAMED = 40;

export class McpServers {
  readonly #servers: McpServer[];

  constructor(entries: acp.McpServer[], options: McpOptions) {
    this.#servers = entries.map((entry) => new McpServer(entry, options));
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
    const server = oneNamed("server", serverName, await this.#working());
    if (!toolName) return textResult(server.tools.map(describe).join("\n"));
    const { annotations } = oneNamed("tool", toolName, server.tools);
    if (onlyReads && !annotations?.readOnlyHint) {
      throw new Failure("failed", `This thread's access is read-only, and ${toolName} may change something.`);
    }
    return await server.call(toolName, input, signal);
  }

  async close(): Promise<void> {
    await Promise.all(this.#servers.map((server) => server.close()));
  }

  async #working(): Promise<McpServer[]> {
    await Promise.all(this.#servers.map(({ started }) => started));
    return this.#servers.filter(({ tools }) => tools.length > 0);
  }
}

function describe({ name, description, inputSchema }: McpServer["tools"][number]): string {
  return JSON.stringify({ name, description, arguments: inputSchema });
}

function oneNamed<Item extends { name: string }>(what: string, name: string, items: Item[]): Item {
  const item = items.find((each) => each.name === name);
  if (item) return item;
  const names = items.map((each) => each.name).join(", ");
  throw new Failure("not_found", `There is no ${what} "${name}".`, `Use one of: ${names}.`);
}
