/** One of the editor's MCP servers, started or connected. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import {
  Client,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Tool,
  type Transport,
} from "@modelcontextprotocol/client";
import { Failure, maskSecrets, messageOf, sentence } from "../../common/errors.ts";
import { VERSION } from "../../common/version.ts";
import { StdioTransport } from "./mcp_stdio.ts";

/** Just under the 120 s that the gateway gives a call. */
const CALL_DEADLINE_MS = 115_000;

export interface McpOptions {
  cwd: string;
  /** What a stdio server inherits. It holds none of the gateway's secrets. */
  environment: Record<string, string>;
}

const recordOf = (pairs: { name: string; value: string }[]) =>
  Object.fromEntries(pairs.map(({ name, value }) => [name, value]));

export class McpServer {
  readonly #client = new Client({ name: "claw-acp", version: VERSION });
  #stdio: StdioTransport | undefined;

  /** `onEnd` is called when a server which was working has gone. */
  constructor(
    private readonly entry: acp.McpServer,
    private readonly options: McpOptions,
    private readonly onEnd: (failure: Failure) => void,
  ) {}

  /** Gives its tools. */
  async start(signal: AbortSignal): Promise<Tool[]> {
    const tools: Tool[] = [];
    try {
      await this.#client.connect(this.#transport(), { signal });
      let cursor: string | undefined;
      while (this.#client.getServerCapabilities()?.tools) {
        const page = await this.#client.listTools({ cursor }, { signal });
        tools.push(...page.tools);
        if (!(cursor = page.nextCursor)) break;
      }
    } catch (error) {
      throw this.#failure(error);
    }
    this.#client.onclose = () => this.onEnd(this.#failure("It has ended."));
    return tools;
  }

  async call(name: string, input: Record<string, unknown>, signal: AbortSignal): Promise<object> {
    try {
      return await this.#client.callTool({ name, arguments: input }, { signal, timeout: CALL_DEADLINE_MS });
    } catch (error) {
      throw this.#failure(error);
    }
  }

  async close(): Promise<void> {
    this.#client.onclose = undefined;
    await Promise.allSettled([this.#client.close(), this.#stdio?.close()]);
  }

  /** A server's own variables, headers and address are where its secrets are. */
  #failure(error: unknown): Failure {
    // A failed fetch says why only in its cause.
    const cause = error instanceof TypeError ? error.cause ?? error : error;
    const reason = sentence(this.#stdio?.whyEnded ?? messageOf(cause));
    const { entry } = this;
    const given = "env" in entry ? entry.env : "headers" in entry ? entry.headers : [];
    const query = "url" in entry ? [...URL.parse(entry.url)?.searchParams.values() ?? []] : [];
    return new Failure(
      "failed",
      maskSecrets(reason, [...given.flatMap(({ value }) => [value, ...value.split(" ")]), ...query]),
    );
  }

  #transport(): Transport {
    const { entry, options } = this;
    if ("command" in entry) {
      const env = { ...options.environment, ...recordOf(entry.env) };
      return this.#stdio = new StdioTransport({ argv: [entry.command, ...entry.args], cwd: options.cwd, env });
    }
    if (!("url" in entry)) throw new Error(`Servers of type ${entry.type} are not supported`);
    const Remote = entry.type === "sse" ? SSEClientTransport : StreamableHTTPClientTransport;
    return new Remote(new URL(entry.url), { requestInit: { headers: recordOf(entry.headers) } });
  }
}
