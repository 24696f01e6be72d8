/** Calls about nodes: those that an operator makes to pair and list them, and those that a node makes itself. */
import * as z from "zod";
import { listOf, maybeString } from "../common/lenient.ts";
import type { Gateway } from "./gateway.ts";

const knownNode = z.object({ nodeId: z.string(), displayName: maybeString, commands: listOf(z.string()) });
const knownNodes = z.object({ nodes: listOf(knownNode) });
const pendingNodes = z.object({ pending: listOf(z.object({ requestId: z.string(), nodeId: z.string() })) });

export type InvocationResult = { ok: true; payload: object } | { ok: false; error: { code: string; message: string } };

/** `commands` are those that have been approved. */
export async function findNode(operator: Gateway, nodeId: string): Promise<z.infer<typeof knownNode> | undefined> {
  return (await operator.call("node.list", {}, knownNodes)).nodes.find((each) => each.nodeId === nodeId);
}

export async function approveDevice(operator: Gateway, requestId: string): Promise<void> {
  await operator.call("device.pair.approve", { requestId });
}

/** Does nothing if the node has no pending request. */
export async function approveNodeCommands(operator: Gateway, nodeId: string): Promise<void> {
  const { pending } = await operator.call("node.pair.list", {}, pendingNodes);
  const request = pending.find((each) => each.nodeId === nodeId);
  if (request) await operator.call("node.pair.approve", { requestId: request.requestId });
}

/** Replaces the node's whole list of tools. */
export async function publishNodeTools(
  node: Gateway,
  tools: { pluginId: string; command: string; name: string; description: string; parameters: object }[],
): Promise<void> {
  await node.call("node.pluginTools.update", { tools });
}

export async function answerInvocation(
  node: Gateway,
  { id, nodeId }: { id: string; nodeId: string },
  result: InvocationResult,
): Promise<void> {
  await node.call("node.invoke.result", { id, nodeId, ...result });
}
