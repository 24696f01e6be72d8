/** One session's MCP servers, and their tools under the names that the gateway gets. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import * as z from "zod";
import { messageOf } from "../../common/errors.ts";
import { within } from "../../common/waiting.ts";
import { claimToolName } from "./mcp_names.ts";
import { type McpOptions, McpServer } from "./mcp_server.ts";
import type { EditorTool } from "./tool.ts";

const START_DEADLINE_MS = 20_000;

const mcpCall = z.object({ arguments: z.record(z.string(), z.unknown()).catch({}) });

export class McpServers {
  readonly #servers: McpServer[] = [];
  readonly #ended = new Set<McpServer>();
  readonly #closing = new AbortController();
  readonly #started: Promise<{ server: McpServer; tool: EditorTool }[]>;

  constructor(
    entries: acp.McpServer[],
    options: McpOptions,
    private readonly warn: (text: string) => void,
    private readonly startDeadlineMs = START_DEADLINE_MS,
  ) {
    // Names are given in the editor's order, whichever server is first to answer.
    this.#started = Promise.all(entries.map((entry) => this.#start(entry, options))).then((all) => {
      const taken = new Set(["editor_read_file", "editor_write_file"]);
      return all.flatMap(({ name, server, tools }) =>
        tools.map(({ name: tool, description, inputSchema }) => ({
          server,
          tool: {
            name: claimToolName(name, tool, taken),
            description: description?.trim() || `The tool ${tool} of ${name}.`,
            parameters: inputSchema,
            mcp: { server: name, tool },
            serve: (params, { call }) => server.call(tool, mcpCall.parse(params).arguments, call),
          } satisfies EditorTool,
        }))
      );
    });
  }

  /** Waits for the servers that are still starting. */
  async tools(): Promise<EditorTool[]> {
    return (await this.#started).filter(({ server }) => !this.#ended.has(server)).map(({ tool }) => tool);
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.all(this.#servers.map((server) => server.close()));
  }

  async #start(entry: acp.McpServer, options: McpOptions) {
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
