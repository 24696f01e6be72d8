/** The bridge's one node, and the leases that are open on it. It publishes their tools, and nothing between turns. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import { Failure } from "../../common/errors.ts";
import { CALL_TOOL, type Invocation, MOST_TOOLS, PREPARE_COMMAND, RUN_COMMAND } from "../../tool-host/protocol.ts";
import { ToolNode } from "../../tool-host/tool_node.ts";
import { pause } from "../../common/waiting.ts";
import type { Services } from "../services.ts";
import type { ActiveLease } from "./active_lease.ts";

/** A call and the event that vouches for it come on two sockets, in either order. */
const VOUCHING_WAIT_MS = 2_000;
const VOUCHING_POLL_MS = 20;

export class EditorToolHost {
  readonly #leases = new Set<ActiveLease>();
  #node: ToolNode | undefined;

  constructor(private readonly services: Services, private readonly capabilities: acp.ClientCapabilities) {}

  /** Connects on first use, and gives the node's id. `folder` names it, so that a model can tell two windows apart. */
  async ready(folder: string): Promise<string> {
    const { settings, gateway, log } = this.services;
    const runsCommands = settings.editorTools && this.capabilities.terminal;
    this.#node ??= new ToolNode({
      target: settings.target,
      operator: gateway,
      directory: settings.ledgerDir,
      pool: "editor",
      about: `editor in ${folder}`,
      commands: [CALL_TOOL, ...runsCommands ? [PREPARE_COMMAND, RUN_COMMAND] : []],
      serve: (call, signal) => this.#serve(call, signal),
      log,
    });
    return await this.#node.ready();
  }

  /** Gives the names of this lease's tools for which the gateway has no room. */
  async open(lease: ActiveLease): Promise<string[]> {
    this.#leases.add(lease);
    const published = await this.#publish();
    return lease.options.tools.map(({ name }) => name).filter((name) => !published.has(name));
  }

  async withdraw(lease: ActiveLease): Promise<void> {
    if (this.#leases.delete(lease)) await this.#publish();
  }

  close(): void {
    this.#node?.close();
  }

  async #publish(): Promise<Set<string>> {
    const byName = new Map([...this.#leases].flatMap(({ options }) => options.tools).map((tool) => [tool.name, tool]));
    const tools = [...byName.values()].slice(0, MOST_TOOLS).map(({ serve: _, ...published }) => published);
    await this.#node?.publish(tools);
    return new Set(tools.map(({ name }) => name));
  }

  async #serve(call: Invocation, signal: AbortSignal): Promise<object> {
    for (let waitedMs = 0; waitedMs <= VOUCHING_WAIT_MS && !signal.aborted; waitedMs += VOUCHING_POLL_MS) {
      for (const lease of this.#leases) {
        const work = lease.claim(call);
        if (work) return await work(signal);
      }
      await pause(VOUCHING_POLL_MS, signal);
    }
    throw new Failure(
      "failed",
      "This tool serves only the turns that its own editor began, and what its user allowed there.",
    );
  }
}
