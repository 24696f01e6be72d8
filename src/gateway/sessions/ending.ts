/** Stops a session's runs, empties it, or deletes it. */
import * as z from "zod";
import { Failure } from "../../common/errors.ts";
import { dialectOf, hasScope, releasesWith } from "../dialect.ts";
import type { Gateway } from "../gateway.ts";
import type { Hello } from "../link/handshake.ts";
import { whenIdle } from "../link/refusals.ts";
import { describeSession } from "./directory.ts";
import { agentOfKey } from "./keys.ts";

const DELETE_PATIENCE = { busy: /is still active/, tries: 20, pauseMs: 250 };

const abortReply = z.object({ aborted: z.boolean() }).catch({ aborted: false });

/** Says whether the run was still going. */
export async function abortRun(gateway: Gateway, sessionKey: string, runId: string): Promise<boolean> {
  return (await gateway.call("chat.abort", { sessionKey, agentId: agentOfKey(sessionKey), runId }, abortReply)).aborted;
}

/** Stops whatever run the session has, also one that a chat began. */
export async function abortSession(gateway: Gateway, key: string): Promise<void> {
  await gateway.call("sessions.abort", { key });
}

/** Empties the session's transcript. */
export async function resetSession(gateway: Gateway, key: string): Promise<void> {
  await gateway.call("sessions.reset", { key });
}

export function checkMayDelete(hello: Hello): void {
  if (hasScope(hello, "operator.admin") || dialectOf(hello).deletesArchived) return;
  const remedy = `Give this device the scope operator.admin, or update it to ${releasesWith("deletesArchived")}.`;
  throw new Failure("invalid", `Gateway ${hello.server.version} lets only an admin delete a thread.`, remedy);
}

/** Deletes the `acp:` session too, where a thread has left one behind. */
export async function deleteSession(gateway: Gateway, key: string): Promise<void> {
  await deleteOne(gateway, key);
  const left = key.replace(/^(agent:[^:]+:acp)-bridge:/, "$1:");
  if (left !== key && await describeSession(gateway, left)) await deleteOne(gateway, left);
}

async function deleteOne(gateway: Gateway, key: string): Promise<void> {
  const hello = await gateway.ready();
  const mustArchive = !hasScope(hello, "operator.admin") && dialectOf(hello).deletesArchived;
  if (!mustArchive) return await deleteWhenIdle(gateway, { key });
  const expectedSessionId = (await describeSession(gateway, key))?.sessionId;
  await gateway.call("sessions.patch", { key, expectedSessionId, archived: true });
  await deleteWhenIdle(gateway, { key, expectedSessionId, archivedOnly: true });
}

async function deleteWhenIdle(gateway: Gateway, params: object): Promise<void> {
  await whenIdle(() => gateway.call("sessions.delete", params), DELETE_PATIENCE);
}
