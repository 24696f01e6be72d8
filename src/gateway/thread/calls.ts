/** The gateway calls behind a thread's effects. */
import * as z from "zod";
import type { Gateway } from "../gateway.ts";
import { agentOfKey } from "../sessions/keys.ts";
import { readUserRequests } from "../turns/approvals.ts";
import { readActivity, readTurns } from "../turns/history.ts";
import { subagentsIn } from "../turns/rows.ts";
import { readSubagents, stopSubagents } from "../turns/subagents.ts";
import type { Call, Snapshot, SnapshotRequest } from "./state.ts";

const abortReply = z.object({ aborted: z.boolean() }).catch({ aborted: false });

/** Says whether one of the runs was still going. */
export async function abort(gateway: Gateway, sessionKey: string, call: Call & { type: "abort" }): Promise<boolean> {
  const address = { sessionKey, agentId: agentOfKey(sessionKey) };
  const replies = await Promise.all(
    call.runIds.map((runId) => gateway.call("chat.abort", { ...address, runId }, abortReply)),
  );
  await stopSubagents(gateway, sessionKey, call.subagentRunIds);
  return replies.some(({ aborted }) => aborted);
}

/** The rows are read last, so that whatever the other parts say has happened is in them. */
export async function readSnapshot(gateway: Gateway, key: string, request: SnapshotRequest): Promise<Snapshot> {
  // On a new socket, tool events come only to subscribers.
  if (request.afterGap) await gateway.call("sessions.subscribe", {});
  const [subagents, requests] = await Promise.all([
    request.subagents.length > 0 ? readSubagents(gateway, key, request.subagents) : new Map(),
    request.afterGap ? readUserRequests(gateway) : undefined,
  ]);
  const activity = await readActivity(gateway, key);
  const isStreaming = request.unlessStreaming.includes(activity.runId ?? "");
  const { turns, lacksStart } = isStreaming
    ? { turns: [], lacksStart: false }
    : await readTurns(gateway, key, request.from);
  const unknown = turns.flatMap(({ rows }) => subagentsIn(rows)).filter(({ runId }) => !subagents.has(runId));
  if (unknown.length > 0) {
    return await readSnapshot(gateway, key, { ...request, subagents: [...request.subagents, ...unknown] });
  }
  return { activity, turns, lacksStart, subagents, requests, startedAt: gateway.startedAt };
}

/** For a session that the gateway does not have. */
export const EMPTY_SNAPSHOT: Snapshot = {
  activity: { busy: false, interrupted: false, queuedRunIds: [] },
  turns: [],
  lacksStart: false,
  subagents: new Map(),
  startedAt: 0,
};
