/** Gets a node admitted: first its device, then its commands. An admin's operator link can approve both. */
import * as z from "zod";
import { Failure } from "../common/errors.ts";
import { hasScope } from "../gateway/dialect.ts";
import type { Gateway } from "../gateway/gateway.ts";
import { GatewayRpcError } from "../gateway/link/frames.ts";
import { listOf } from "../common/lenient.ts";

const pendingNodes = z.object({ pending: listOf(z.object({ requestId: z.string(), nodeId: z.string() })) });
const knownNodes = z.object({ nodes: listOf(z.object({ nodeId: z.string(), commands: listOf(z.string()) })) });

export async function admit(node: Gateway, operator: Gateway, nodeId: string, commands: string[]): Promise<void> {
  const mayApprove = hasScope(await operator.ready(), "operator.admin");
  await node.ready().catch(async (error) => {
    const requestId = error.cause instanceof GatewayRpcError ? error.cause.error.details?.requestId : undefined;
    if (!requestId || !mayApprove) throw error;
    await operator.call("device.pair.approve", { requestId });
    await node.ready();
  });
  if (mayApprove) {
    const { pending } = await operator.call("node.pair.list", {}, pendingNodes);
    const request = pending.find((each) => each.nodeId === nodeId);
    if (request) await operator.call("node.pair.approve", { requestId: request.requestId });
    return;
  }
  const own = (await operator.call("node.list", {}, knownNodes)).nodes.find((each) => each.nodeId === nodeId);
  if (commands.every((command) => own?.commands.includes(command))) return;
  // The gateway shows the request's id only to those who may approve it.
  throw new Failure(
    "credentials",
    "The gateway has not approved this node's commands.",
    `On its host, run "openclaw nodes describe --node ${nodeId}", and then the approve command that it prints.`,
  );
}
