/** A second socket to the gateway, in its node role. It publishes tools, and hands their calls to one server. */
import { maskSecrets, messageOf } from "../common/errors.ts";
import { Gateway } from "../gateway/gateway.ts";
import { connectorFor } from "../gateway/link/connect.ts";
import { DeviceStore } from "../gateway/link/device_store.ts";
import type { EventFrame } from "../gateway/link/frames.ts";
import { deviceIdOf } from "../gateway/link/identity.ts";
import { answerInvocation, type InvocationResult, publishNodeTools } from "../gateway/nodes.ts";
import { type GatewayTarget, secretsOf } from "../gateway/target.ts";
import { VERSION } from "../common/version.ts";
import { admit } from "./admission.ts";
import { claimNodeKey, type NodeKey } from "./node_key.ts";
import {
  CALL_TOOL,
  cancellation,
  type Invocation,
  invocation,
  NODE_NAME,
  nodeRole,
  type PublishedTool,
} from "./protocol.ts";

export interface ToolNodeOptions {
  target: GatewayTarget;
  operator: Gateway;
  /** Where its key is kept, and the name of the pool that it comes from. */
  directory: string;
  pool: string;
  /** Follows the node's name, which the model reads after each tool's description. */
  about: string;
  commands: string[];
  /**
   * Gives a call's payload. What it throws, the model reads. `signal` aborts when the gateway no longer waits.
   * The gateway offers published tools to every session, so this must decide who may call.
   */
  serve(call: Invocation, signal: AbortSignal): Promise<object>;
  log(message: string): void;
}

export class ToolNode {
  readonly #link: Gateway;
  readonly #device: DeviceStore;
  readonly #key: NodeKey;
  readonly #calls = new Map<string, AbortController>();
  readonly #resources = new DisposableStack();
  #tools: PublishedTool[] = [];
  #admitted: Promise<string> | undefined;

  constructor(private readonly options: ToolNodeOptions) {
    const { target, operator, directory, pool, about, commands, log } = options;
    this.#key = this.#resources.use(claimNodeKey(directory, pool));
    this.#device = new DeviceStore(this.#key.stem, log);
    const role = nodeRole(VERSION, about, commands);
    this.#link = new Gateway(connectorFor({ target, role, device: this.#device }), (line) => log(`node: ${line}`));
    this.#resources.defer(() => this.#link.close());
    this.#link.listen({
      onEvent: (frame) => this.#receive(frame),
      onOnline: () => this.#publishAgain(),
      // The gateway has already failed these calls, so nothing may go on in their name.
      onOffline: () => this.#calls.forEach((call) => call.abort()),
    });
    // What cut the operator's line has likely cut this one, and a call finds that out.
    this.#resources.use(operator.listen({ onOnline: () => this.#publishAgain() }));
  }

  /** Connects, and has the node approved. Gives its id. After a failure, the next call tries again. */
  ready(): Promise<string> {
    return this.#admitted ??= this.#admit().catch((error) => {
      this.#admitted = undefined;
      throw error;
    });
  }

  /** Replaces the whole list. A run keeps the list that it starts with. */
  async publish(tools: PublishedTool[]): Promise<void> {
    this.#tools = tools;
    const listed = tools.map((tool) => ({ pluginId: NODE_NAME, command: CALL_TOOL, ...tool }));
    await publishNodeTools(this.#link, listed);
  }

  close(): void {
    this.#calls.forEach((call) => call.abort());
    this.#resources.dispose();
  }

  async #admit(): Promise<string> {
    const nodeId = deviceIdOf(await this.#device.key());
    await admit(this.#link, this.options.operator, nodeId, this.options.commands);
    return nodeId;
  }

  #publishAgain(): void {
    if (this.#tools.length === 0) return;
    this.publish(this.#tools).catch((error) => this.options.log(`cannot publish tools: ${messageOf(error)}`));
  }

  #receive({ event, payload }: EventFrame): void {
    if (event === "node.invoke.cancel") {
      return this.#calls.get(cancellation.safeParse(payload).data?.invokeId ?? "")?.abort();
    }
    const call = event === "node.invoke.request" ? invocation.safeParse(payload).data : undefined;
    if (!call || this.#calls.has(call.id)) return;
    this.#answer(call).catch((error) => this.options.log(`cannot answer a call: ${messageOf(error)}`));
  }

  async #answer(call: Invocation): Promise<void> {
    const wanted = new AbortController();
    const reply = (result: InvocationResult) => answerInvocation(this.#link, call, result);
    this.#calls.set(call.id, wanted);
    try {
      await reply({ ok: true, payload: await this.options.serve(call, wanted.signal) });
    } catch (error) {
      const message = maskSecrets(messageOf(error), secretsOf(this.options.target));
      if (!wanted.signal.aborted) await reply({ ok: false, error: { code: "TOOL_FAILED", message } });
    } finally {
      this.#calls.delete(call.id);
    }
  }
}
