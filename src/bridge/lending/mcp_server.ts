/** One of the editor's MCP servers, started or connected. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import {
  Client,
  type ContentBlock,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Tool,
  type Transport,
} from "@modelcontextprotocol/client";
import { Failure, maskSecrets, messageOf, sentence } from "../../common/errors.ts";
import { VERSION } from "../../common/version.ts";
import { LONGEST_TIMER_MS, within } from "../../common/waiting.ts";
import type { ResultBlock, ToolResult } from "../../plugin/protocol.ts";
import { limitedFetch } from "./mcp_http.ts";
import { StdioTransport } from "./mcp_stdio.ts";

export interface McpOptions {
  cwd: string;
  /** What a stdio server inherits. It holds none of the gateway's secrets. */
  environment: Record<string, string>;
  warn(text: string): void;
  startDeadlineMs?: number;
}

const START_DEADLINE_MS = 20_000;

const recordOf = (pairs: { name: string; value: string }[]) =>
  Object.fromEntries(pairs.map(({ name, value }) => [name, value]));

const textBlock = (text: string): ResultBlock => ({ type: "text", text });

/** A model takes only text and pictures. */
function blockOf(block: ContentBlock): ResultBlock {
  if (block.type === "text") return textBlock(block.text);
  if (block.type === "image") return { type: "image", mimeType: block.mimeType, data: block.data };
  if (block.type === "resource_link") return textBlock(`[${block.name}: ${block.uri}]`);
  if (block.type === "audio") return textBlock("[A recording, which cannot be passed on.]");
  const { resource } = block;
  return textBlock(
    "text" in resource ? `[${resource.uri}]\n${resource.text}` : `[${resource.uri}, which is not text.]`,
  );
}

export class McpServer {
  readonly name: string;
  /** Resolves when it works, or has been given up. */
  readonly started: Promise<void>;
  /** Empty while it does not work. */
  tools: Tool[] = [];
  readonly #client = new Client({ name: "claw-acp", version: VERSION });
  readonly #closing = new AbortController();
  #stdio: StdioTransport | undefined;
  /** Why it is out of use. Its open calls end with that. */
  #givenUp: Failure | undefined;

  constructor(private readonly entry: acp.McpServer, private readonly options: McpOptions) {
    this.name = entry.name;
    this.started = this.#start().catch((error) => this.#giveUp(error));
  }

  /** It has no deadline: a cancel ends it. */
  async call(name: string, input: Record<string, unknown>, signal: AbortSignal): Promise<ToolResult> {
    const { content, structuredContent, isError } = await this.#client
      .callTool({ name, arguments: input }, { signal, timeout: LONGEST_TIMER_MS })
      .catch((error) => Promise.reject(this.#givenUp ?? this.#failure(error)));
    const blocks = content.length > 0 ? content.map(blockOf) : [textBlock(JSON.stringify(structuredContent ?? null))];
    if (isError) throw new Failure("failed", blocks.flatMap((block) => "text" in block ? block.text : []).join("\n"));
    return { content: blocks };
  }

  async close(): Promise<void> {
    this.tools = [];
    this.#closing.abort();
    await Promise.allSettled([this.#client.close(), this.#stdio?.close()]);
  }

  async #start(): Promise<void> {
    const { startDeadlineMs = START_DEADLINE_MS } = this.options;
    const listing = this.#client.connect(this.#transport(), { signal: this.#closing.signal }).then(() =>
      // Asked of a server without tools, the SDK prints a remark.
      this.#client.getServerCapabilities()?.tools && this.#client.listTools({}, { signal: this.#closing.signal })
    );
    const late = within(startDeadlineMs, listing).then(() => {
      throw new Error(`It did not answer in ${startDeadlineMs / 1000} s.`);
    });
    this.tools = (await Promise.race([listing, late]))?.tools ?? [];
    this.#client.onclose = () => this.#giveUp("It has ended.");
  }

  #giveUp(error: unknown): void {
    if (this.#closing.signal.aborted) return;
    this.#givenUp = this.#failure(error);
    this.options.warn(`The MCP server "${this.name}" is not in use. ${this.#givenUp.message}`);
    this.close();
  }

  /** A server's own variables, headers and address are where its secrets are. */
  #failure(error: unknown): Failure {
    // A failed fetch says why only in its cause.
    const cause = error instanceof TypeError ? error.cause ?? error : error;
    const reason = sentence(this.#stdio?.whyEnded ?? messageOf(cause));
    const { entry } = this;
    const given = "env" in entry ? entry.env : "headers" in entry ? entry.headers : [];
    const query = "url" in entry ? [...URL.parse(entry.url)?.searchParams.values() ?? []] : [];
    const secrets = [...given.flatMap(({ value }) => [value, ...value.split(" ")]), ...query];
    return new Failure("failed", maskSecrets(reason, secrets));
  }

  #transport(): Transport {
    const { entry, options } = this;
    if ("command" in entry) {
      const env = { ...options.environment, ...recordOf(entry.env) };
      return this.#stdio = new StdioTransport({ argv: [entry.command, ...entry.args], cwd: options.cwd, env });
    }
    if (!("url" in entry)) throw new Error(`Servers of type ${entry.type} are not supported`);
    const Remote = entry.type === "sse" ? SSEClientTransport : StreamableHTTPClientTransport;
    const fetch = limitedFetch((error) => this.#giveUp(error));
    return new Remote(new URL(entry.url), { fetch, requestInit: { headers: recordOf(entry.headers) } });
  }
}
