/** Gets a node admitted: first its device, then its commands. An admin's operator link can approve both. */
import { Failure } from "../common/errors.ts";
import { hasScope } from "../gateway/dialect.ts";
import type { Gateway } from "../gateway/gateway.ts";
import { GatewayRpcError } from "../gateway/link/frames.ts";
import { approveDevice, approveNodeCommands, findNode } from "../gateway/nodes.ts";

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
