/** The `agent_*` tools, which one `agents serve` offers to the gateway's sessions. That server decides who may call. */
import type { MethodRequest, Tool } from "./host.ts";
import { Lease } from "./lease.ts";
import type { Offer } from "./protocol.ts";

const NOT_RUNNING = "The coding agents' server is not connected. Tell the user, and do not try another way.";

export class Offers {
  #lease: Lease<Offer> | undefined;

  get(leaseId: string): Lease<Offer> | undefined {
    return this.#lease?.terms.leaseId === leaseId ? this.#lease : undefined;
  }

  /** A server that has been started again takes the place of one that has left. */
  attach(terms: Offer, request: MethodRequest): Lease<Offer> {
    if (!this.get(terms.leaseId)) {
      if (this.#lease?.isConnected) throw new Error("another server offers its coding agents to this gateway");
      this.#lease?.end();
    }
    this.#lease ??= new Lease(terms, () => this.#lease = undefined, NOT_RUNNING);
    this.#lease.connect(request);
    return this.#lease;
  }

  /** For a session that is no subagent's. */
  toolsFor(sessionKey: string): Tool[] {
    const lease = this.#lease;
    return lease?.terms.tools.map(({ name, description, parameters }) => ({
      name,
      description,
      parameters,
      label: name,
      execute: (toolCallId, args, signal) =>
        lease.call({ toolCallId, sessionKey, isOfSubagent: false, tool: name, args }, signal),
    })) ?? [];
  }
}
