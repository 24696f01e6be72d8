/** A session's `exec` can be bound to a node. The binding outlives the node, and then fails every command. */
import * as z from "zod";
import type { Gateway } from "../gateway/gateway.ts";
import { describeSession } from "../gateway/sessions/directory.ts";
import { listOf, maybeString } from "../common/lenient.ts";
import { NODE_NAME } from "./protocol.ts";

const nodeList = z.object({ nodes: listOf(z.object({ nodeId: z.string(), displayName: maybeString })) });

export async function bindExec(gateway: Gateway, key: string, nodeId: string | null): Promise<void> {
  await gateway.call("sessions.patch", { key, execHost: nodeId && "node", execNode: nodeId });
}

/** Clears a binding to the given node, or else to any node of claw-acp. One that the gateway's owner made stays. */
export async function clearExecBinding(gateway: Gateway, key: string, onlyNodeId?: string): Promise<void> {
  const bound = (await describeSession(gateway, key))?.execNode;
  if (!bound) return;
  const isOurs = async () =>
    (await gateway.call("node.list", {}, nodeList)).nodes
      .some(({ nodeId, displayName }) => nodeId === bound && displayName?.startsWith(`${NODE_NAME} `));
  if (onlyNodeId ? bound === onlyNodeId : await isOurs()) await bindExec(gateway, key, null);
}
