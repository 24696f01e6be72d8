/** A session's `exec` can be bound to a node. The binding outlives the node, and then fails every command. */
import type { Gateway } from "../gateway/gateway.ts";
import { findNode } from "../gateway/nodes.ts";
import { describeSession } from "../gateway/sessions/directory.ts";
import { patchOverrides } from "../gateway/sessions/overrides.ts";
import { NODE_NAME } from "./protocol.ts";

export async function bindExec(gateway: Gateway, key: string, nodeId: string | null): Promise<void> {
  await patchOverrides(gateway, key, { execHost: nodeId && "node", execNode: nodeId });
}

/** Clears a binding to the given node, or else to any node of claw-acp. One that the gateway's owner made stays. */
export async function clearExecBinding(gateway: Gateway, key: string, onlyNodeId?: string): Promise<void> {
  const bound = (await describeSession(gateway, key))?.execNode;
  if (!bound) return;
  const isOurs = async () => (await findNode(gateway, bound))?.displayName?.startsWith(`${NODE_NAME} `);
  if (onlyNodeId ? bound === onlyNodeId : await isOurs()) await bindExec(gateway, key, null);
}
