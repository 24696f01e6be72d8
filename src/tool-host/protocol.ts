/** What passes between a gateway and a node that publishes tools. */
import * as z from "zod";
import type { Role } from "../gateway/link/handshake.ts";
import { maybeString } from "../common/lenient.ts";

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
