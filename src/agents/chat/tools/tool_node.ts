/** A second socket to the gateway, in its node role. It publishes the `agent_*` tools, and takes their calls. */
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
import * as nodes from "../../../gateway/nodes.ts";
import { type GatewayTarget, secretsOf } from "../../../gateway/target.ts";

/** Every published tool is called through this command, which the gateway's generic `nodes` tool cannot reach. */
const CALL_TOOL = "mcp.tools.call.v1";

/** Where in the state folder its key is kept. Of two sockets with one key the older goes deaf, but one server runs there. */
const KEY_STEM = "agents-node-0";

/** The gateway records the family when it pairs the node, and checks it from then on. */
const DEVICE_FAMILIES: Partial<Record<typeof Deno.build.os, string>> = { darwin: "Mac", windows: "Windows" };

const ROLE: Role = {
  role: "node",
  client: {
    id: "node-host",
    mode: "node",
    // The model reads it after each tool's description.
    displayName: "claw-acp coding agents",
    version: VERSION,
    deviceFamily: DEVICE_FAMILIES[Deno.build.os] ?? "Linux",
  },
  scopes: [],
  caps: [],
  commands: [CALL_TOOL],
};

const json = z.string().transform((text, context): unknown => {
  try {
    return JSON.parse(text);
  } catch {
    context.addIssue("not JSON");
  }
});

const invocation = z.object({
  id: z.string(),
  nodeId: z.string(),
  command: z.string(),
  paramsJSON: json.catch({}),
  idempotencyKey: maybeString,
  sessionKey: maybeString,
}).transform(({ paramsJSON, idempotencyKey, ...rest }) => ({ ...rest, params: paramsJSON, callId: idempotencyKey }));

const cancellation = z.object({ invokeId: z.string() });

/** `callId` is the id of the model's tool call, if the gateway's agent sent this. Any client can forge it, and `sessionKey`. */
export type Invocation = z.infer<typeof invocation>;

export interface PublishedTool {
  name: string;
  description: string;
  /** A JSON schema. */
  parameters: object;
}

export interface ToolNodeOptions {
  target: GatewayTarget;
  operator: Gateway;
  directory: string;
  tools: PublishedTool[];
  /**
   * Gives a call's payload. What it throws, the model reads.
   * The gateway offers published tools to every session, so this must decide who may call.
   */
  serve(call: Invocation): Promise<object>;
  log(message: string): void;
}

export class ToolNode {
  readonly #link: Gateway;
  readonly #device: DeviceStore;
  /** The calls that the gateway still waits for. */
  readonly #calls = new Set<string>();
  readonly #listening: Disposable;
  #admitted: Promise<void> | undefined;
  #isPublished = false;

  constructor(private readonly options: ToolNodeOptions) {
    const { target, operator, directory, log } = options;
    this.#device = new DeviceStore(join(directory, KEY_STEM), log);
    // The link would log each call. What matters of it comes back as a failure to publish.
    this.#link = new Gateway(connectorFor({ target, role: ROLE, device: this.#device }), () => {});
    this.#link.listen({
      onEvent: (frame) => this.#receive(frame),
      onOnline: () => this.#publishAgain(),
      onOffline: () => this.#calls.clear(),
    });
    // What cut the operator's line has likely cut this one, and a call finds that out.
    this.#listening = operator.listen({ onOnline: () => this.#publishAgain() });
  }

  /** Connects and has the node approved, unless that is done. After a failure, the next call tries again. */
  async publish(): Promise<void> {
    await (this.#admitted ??= this.#admit().catch((error) => {
      this.#admitted = undefined;
      throw error;
    }));
    this.#isPublished = true;
    await this.#sendTools();
  }

  close(): void {
    this.#calls.clear();
    this.#listening[Symbol.dispose]();
    this.#link.close();
  }

  /** First the device is admitted, and then its commands. An admin's operator link can approve both. */
  async #admit(): Promise<void> {
    const { operator } = this.options;
    const nodeId = deviceIdOf(await this.#device.key());
    const mayApprove = hasScope(await operator.ready(), "operator.admin");
    await this.#link.ready().catch(async (error) => {
      const requestId = error.cause instanceof GatewayRpcError ? error.cause.error.details?.requestId : undefined;
      if (!requestId || !mayApprove) throw error;
      await nodes.approveDevice(operator, requestId);
      await this.#link.ready();
    });
    if (mayApprove) return await nodes.approveNodeCommands(operator, nodeId);
    if ((await nodes.findNode(operator, nodeId))?.commands.includes(CALL_TOOL)) return;
    // The gateway shows the request's id only to those who may approve it.
    throw new Failure(
      "credentials",
      "The gateway has not approved this node's commands.",
      `On its host, run "openclaw nodes describe --node ${nodeId}", and then the approve command that it prints.`,
    );
  }

  #sendTools(): Promise<void> {
    const listed = this.options.tools.map((tool) => ({ pluginId: "claw-acp", command: CALL_TOOL, ...tool }));
    return nodes.publishNodeTools(this.#link, listed);
  }

  #publishAgain(): void {
    if (!this.#isPublished) return;
    this.#sendTools().catch((error) => this.options.log(`cannot publish tools: ${messageOf(error)}`));
  }

  #receive({ event, payload }: EventFrame): void {
    if (event === "node.invoke.cancel") this.#calls.delete(cancellation.safeParse(payload).data?.invokeId ?? "");
    const call = event === "node.invoke.request" ? invocation.safeParse(payload).data : undefined;
    if (!call || this.#calls.has(call.id)) return;
    this.#answer(call).catch((error) => this.options.log(`cannot answer a call: ${messageOf(error)}`));
  }

  async #answer(call: Invocation): Promise<void> {
    const reply = (result: nodes.InvocationResult) => nodes.answerInvocation(this.#link, call, result);
    this.#calls.add(call.id);
    try {
      await reply({ ok: true, payload: await this.options.serve(call) });
    } catch (error) {
      const message = maskSecrets(messageOf(error), secretsOf(this.options.target));
      if (this.#calls.has(call.id)) await reply({ ok: false, error: { code: "TOOL_FAILED", message } });
    } finally {
      this.#calls.delete(call.id);
    }
  }
}
