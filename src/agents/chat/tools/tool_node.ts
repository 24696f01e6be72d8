/** A second socket to the gateway, in its node role. It publishes tools, and hands their calls to one server. */
import { join } from "node:path";
import * as z from "zod";
import { Failure, maskSecrets, messageOf } from "../../../common/errors.ts";
import { maybeString } from "../../../common/lenient.ts";
import { VERSION } from "../../../common/version.ts";
import { hasScope } from "../../../gateway/dialect.ts";
import { Gateway } from "../../../gateway/gateway.ts";
import { connectorFor } from "../../../gateway/link/connect.ts";
import { DeviceStore } from "../../../gateway/link/device_store.ts";
import { type EventFrame, GatewayRpcError } from "../../../gateway/link/frames.ts";
import type { Role } from "../../../gateway/link/handshake.ts";
import { deviceIdOf } from "../../../gateway/link/identity.ts";
import {
  answerInvocation,
  approveDevice,
  approveNodeCommands,
  findNode,
  type InvocationResult,
  publishNodeTools,
} from "../../../gateway/nodes.ts";
import { type GatewayTarget, secretsOf } from "../../../gateway/target.ts";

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

/** Gets a node admitted: first its device, then its commands. An admin's operator link can approve both. */

export async function admit(node: Gateway, operator: Gateway, nodeId: string, commands: string[]): Promise<void> {
  const mayApprove = hasScope(await operator.ready(), "operator.admin");
  await node.ready().catch(async (error) => {
    const requestId = error.cause instanceof GatewayRpcError ? error.cause.error.details?.requestId : undefined;
    if (!requestId || !mayApprove) throw error;
    await approveDevice(operator, requestId);
    await node.ready();
  });
  if (mayApprove) return await approveNodeCommands(operator, nodeId);
  const own = await findNode(operator, nodeId);
  if (commands.every((command) => own?.commands.includes(command))) return;
  // The gateway shows the request's id only to those who may approve it.
  throw new Failure(
    "credentials",
    "The gateway has not approved this node's commands.",
    `On its host, run "openclaw nodes describe --node ${nodeId}", and then the approve command that it prints.`,
  );
}

/** A node's key. Of two sockets with one key the older goes deaf, so each process takes one that no other holds. */

const MOST_KEYS = 64;

export interface NodeKey extends Disposable {
  /** Where a `DeviceStore` keeps it. */
  stem: string;
}

/** The first free key of the pool `name`. Keys are used again, so the gateway's owner approves each only once. */
export function claimNodeKey(directory: string, name: string): NodeKey {
  for (let slot = 0; slot < MOST_KEYS; slot++) {
    const stem = join(directory, `${name}-${slot}`);
    const lock = Deno.openSync(`${stem}.lock`, { create: true, write: true, mode: 0o600 });
    if (lock.tryLockSync(true)) return { stem, [Symbol.dispose]: () => lock.close() };
    lock.close();
  }
  throw new Failure("failed", `${MOST_KEYS} other processes already publish tools from ${directory}.`, "Close one.");
}

/** What passes between a gateway and a node that publishes tools. */

/** Every published tool is called through this command, which the gateway's generic `nodes` tool cannot reach. */
export const CALL_TOOL = "mcp.tools.call.v1";

/** Our nodes are known by the start of their name. */
export const NODE_NAME = "claw-acp";

export interface PublishedTool {
  name: string;
  description: string;
  /** A JSON schema. */
  parameters: object;
}

/** The gateway drops a node's shell commands unless its family fits its platform. */
const DEVICE_FAMILIES: Partial<Record<typeof Deno.build.os, string>> = { darwin: "Mac", windows: "Windows" };

export function nodeRole(version: string, about: string, commands: string[]): Role {
  const deviceFamily = DEVICE_FAMILIES[Deno.build.os] ?? "Linux";
  const client = { id: "node-host", mode: "node", displayName: `${NODE_NAME} ${about}`, version, deviceFamily };
  return { role: "node", client, scopes: [], caps: [], commands };
}

const json = z.string().transform((text, context): unknown => {
  try {
    return JSON.parse(text);
  } catch {
    context.addIssue("not JSON");
  }
});

export const invocation = z.object({
  id: z.string(),
  nodeId: z.string(),
  command: z.string(),
  paramsJSON: json.catch({}),
  idempotencyKey: maybeString,
  sessionKey: maybeString,
}).transform(({ paramsJSON, idempotencyKey, ...rest }) => ({ ...rest, params: paramsJSON, callId: idempotencyKey }));

/** `callId` is the id of the model's tool call, if the gateway's agent sent this. Any client can forge it, and `sessionKey`. */
export type Invocation = z.infer<typeof invocation>;

export const cancellation = z.object({ invokeId: z.string() });

export function textResult(text: string, details?: object): object {
  return { content: [{ type: "text", text }], details };
}
