/** The bridge's one node, and the leases that are open on it. It publishes their tools, and nothing between turns. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import { Failure } from "../../common/errors.ts";
import { CALL_TOOL, type Invocation, MOST_TOOLS, PREPARE_COMMAND, RUN_COMMAND } from "../../tool-host/protocol.ts";
import { ToolNode } from "../../tool-host/tool_node.ts";
import { pause } from "../../common/waiting.ts";
import type { Services } from "../services.ts";
import type { ActiveLease } from "./active_lease.ts";

/** A call and the event that authorizes it arrive on two sockets, in either order. */
const AUTHORIZATION_WAIT_MS = 2_000;

export class EditorToolHost {
  readonly #leases = new Set<ActiveLease>();
  #node: ToolNode | undefined;
  /** Aborts, and is replaced, whenever a lease authorizes a further call. */
  #nextAuthorization = new AbortController();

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
    lease.onAuthorized = () => this.#wakeWaitingCalls();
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

  #wakeWaitingCalls(): void {
    this.#nextAuthorization.abort();
    this.#nextAuthorization = new AbortController();
  }

  async #serve(call: Invocation, signal: AbortSignal): Promise<object> {
    const deadline = performance.now() + AUTHORIZATION_WAIT_MS;
    while (!signal.aborted) {
      for (const lease of this.#leases) {
        const work = lease.claim(call);
        if (work) return await work(signal);
      }
      const leftMs = deadline - performance.now();
      if (leftMs <= 0) break;
      await pause(leftMs, AbortSignal.any([signal, this.#nextAuthorization.signal]));
    }
    throw new Failure(
      "failed",
      "This tool serves only the turns that its own editor began, and what its user allowed there.",
    );
  }
}
