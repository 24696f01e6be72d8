/** One of the editor's MCP servers, started or connected. This file alone loads the MCP SDK. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import {
  Client,
  ReadBuffer,
  serializeMessage,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Tool,
  type Transport,
} from "@modelcontextprotocol/client";
import { Buffer } from "node:buffer";
import { Failure, maskSecrets, messageOf, sentence } from "../../errors.ts";
import { Subprocess } from "../../subprocess.ts";
import { VERSION } from "../../version.ts";

/** Just under the 120 s that the gateway gives a call. */
const CALL_DEADLINE_MS = 115_000;

export interface McpPlace {
  cwd: string;
  /** What a stdio server inherits. It holds none of the gateway's secrets. */
  environment: Record<string, string>;
}

const recordOf = (pairs: { name: string; value: string }[]) =>
  Object.fromEntries(pairs.map(({ name, value }) => [name, value]));

export class McpServer {
  readonly #client = new Client({ name: "claw-acp", version: VERSION });
  #process: Subprocess | undefined;

  /** `onEnd` hears that a server which was working has gone. */
  constructor(
    private readonly entry: acp.McpServer,
    private readonly place: McpPlace,
    private readonly onEnd: () => void,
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
      throw this.#failure(`${sentence(messageOf(error))} ${this.#process?.lastWords.split("\n").at(-1) ?? ""}`);
    }
    this.#client.onclose = this.onEnd;
    return tools;
  }

  async call(name: string, input: Record<string, unknown>, signal: AbortSignal): Promise<object> {
    try {
      return await this.#client.callTool({ name, arguments: input }, { signal, timeout: CALL_DEADLINE_MS });
    } catch (error) {
      throw this.#failure(messageOf(error));
    }
  }

  async close(): Promise<void> {
    this.#client.onclose = undefined;
    await Promise.allSettled([this.#client.close(), this.#process?.stop()]);
  }

  /** A server's own variables, headers and address are where its secrets are. */
  #failure(reason: string): Failure {
    const { entry } = this;
    const given = "env" in entry ? entry.env : "headers" in entry ? entry.headers : [];
    const query = "url" in entry ? [...URL.parse(entry.url)?.searchParams.values() ?? []] : [];
    return new Failure(
      "failed",
      maskSecrets(reason, [...given.flatMap(({ value }) => [value, ...value.split(" ")]), ...query]),
    );
  }

  #transport(): Transport {
    const { entry, place } = this;
    if ("command" in entry) {
      const env = { ...place.environment, ...recordOf(entry.env) };
      return stdioTransport(
        this.#process = new Subprocess({ argv: [entry.command, ...entry.args], cwd: place.cwd, env }),
      );
    }
    if (!("url" in entry)) throw new Error(`Servers of type ${entry.type} are not supported`);
    const Remote = entry.type === "sse" ? SSEClientTransport : StreamableHTTPClientTransport;
    return new Remote(new URL(entry.url), { requestInit: { headers: recordOf(entry.headers) } });
  }
}

/** The SDK's own stdio transport ends only the process that it started, and `npx` leaves the real server behind. */
function stdioTransport(process: Subprocess): Transport {
  const input = process.stdin.getWriter();
  const incoming = new ReadBuffer();
  async function read(): Promise<void> {
    for await (const bytes of process.stdout) {
      incoming.append(Buffer.from(bytes));
      for (let message; (message = incoming.readMessage());) transport.onmessage?.(message);
    }
  }
  const transport: Transport = {
    start() {
      read().catch(() => {}).then(() => process.stop()).then(() => transport.onclose?.());
      return Promise.resolve();
    },
    send: (message) => input.write(new TextEncoder().encode(serializeMessage(message))),
    close: () => process.stop(),
  };
  return transport;
}
