/** The gateway calls behind a thread's effects. */
import { pause } from "../common/waiting.ts";
import type { Gateway } from "../gateway/gateway.ts";
import { abortRun } from "../gateway/sessions/directory.ts";
import { readSessionApprovals, readUserRequests } from "../gateway/turns/approvals.ts";
import { readActivity, readLastTurns, readTurns } from "../gateway/turns/history.ts";
import { endingOfRows, subagentsIn } from "../gateway/turns/rows.ts";
import { readChildren, stopSubagents, subagentStates } from "../gateway/turns/subagents.ts";
import type { Call, Snapshot, SnapshotRequest } from "./state.ts";

const STEER_MARK_POLL_MS = 100;
const STEER_MARK_PATIENCE_MS = 3_000;

/** Says whether one of the runs was still going. */
export async function abort(gateway: Gateway, sessionKey: string, call: Call & { type: "abort" }): Promise<boolean> {
  const aborted = await Promise.all(call.runIds.map((runId) => abortRun(gateway, sessionKey, runId)));
  await stopSubagents(gateway, call.subagents);
  return aborted.includes(true);
}

/** A steer is stored as an ordinary prompt and marked a moment later. Until then it would pass for a new turn. */
export async function readSnapshot(gateway: Gateway, key: string, request: SnapshotRequest): Promise<Snapshot> {
  const deadline = Date.now() + STEER_MARK_PATIENCE_MS;
  for (let waitMs = STEER_MARK_POLL_MS;; waitMs *= 2) {
    const snapshot = await readParts(gateway, key, request);
    const { turns, activity: { olderRunAt = Infinity } } = snapshot;
    const hasUnmarkedSteer = turns.some(({ trigger, at = 0 }) => trigger === "prompt" && at > olderRunAt);
    if (!hasUnmarkedSteer || Date.now() >= deadline) return snapshot;
    await pause(waitMs);
  }
}

/** The rows are read last, so that whatever the other parts say has happened is in them. */
async function readParts(gateway: Gateway, key: string, request: SnapshotRequest): Promise<Snapshot> {
  const { from, isLive, afterGap } = request;
  const children = await readChildren(gateway, request.subagents);
  const activity = await readActivity(gateway, key);
  const requests = afterGap || (isLive && activity.busy)
    ? (await Promise.all([readUserRequests(gateway), isLive ? readSessionApprovals(gateway, key) : []])).flat()
    : undefined;
  // The gateway may name a queued prompt as the run, while the turn that is going is another.
  const { runId = "", queuedRunIds } = activity;
  const isStreaming = request.unlessStreaming.includes(runId) && !queuedRunIds.includes(runId);
  const { turns, lacksStart = false } = isStreaming
    ? { turns: [] }
    : from === "last_turn"
    ? { turns: await readLastTurns(gateway, key) }
    : await readTurns(gateway, key, ...from === "start" ? [] : from.promptIds);
  const subagents = subagentStates(children, { key, turns, activity }, gateway.now);
  const unknown = turns.flatMap(({ rows }) => subagentsIn(rows)).filter(({ runId }) => !subagents.has(runId));
  if (unknown.length > 0) {
    return await readParts(gateway, key, { ...request, subagents: [...request.subagents, ...unknown] });
  }
  // A run that began between the two reads would pass for the one before it, or for none.
  const last = turns.findLast(({ trigger }) => trigger !== "post");
  if (last && last.id !== activity.runId && !endingOfRows(last.rows)) {
    const { busy, runId } = await readActivity(gateway, key);
    if (busy !== activity.busy || runId !== activity.runId) return await readParts(gateway, key, request);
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
