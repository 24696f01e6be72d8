/** The gateway calls behind a thread's effects. */
import { pause } from "../common/waiting.ts";
import type { Gateway } from "../gateway/gateway.ts";
import { abortRun } from "../gateway/sessions/ending.ts";
import { readSessionApprovals, readUserRequests } from "../gateway/turns/approvals.ts";
import { type Activity, activityReader, isHidden, readActivity } from "../gateway/turns/history.ts";
import { endingOfRows, subagentsIn } from "../gateway/turns/rows.ts";
import { lastRunOf } from "../gateway/turns/stored_turns.ts";
import { readChildren, stopSubagents, subagentStates } from "../gateway/turns/subagents.ts";
import type { Call, Snapshot, SnapshotRequest } from "./state.ts";
import { type Stretch, toLastPrompt, toPrompts, toStart, type Transcript } from "./transcript.ts";

const STEER_MARK_POLL_MS = 100;
const STEER_MARK_PATIENCE_MS = 3_000;

/** Gives those of the runs that were still going. */
export async function abort(gateway: Gateway, sessionKey: string, call: Call & { type: "abort" }): Promise<string[]> {
  const aborted = await Promise.all(call.runIds.map((runId) => abortRun(gateway, sessionKey, runId)));
  await stopSubagents(gateway, call.subagents);
  return call.runIds.filter((_, index) => aborted[index]);
}

export interface Source {
  gateway: Gateway;
  key: string;
  transcript: Transcript;
}

/** All of a session, for a load. One that is at rest takes a single round trip. `stretch` is worth caching. */
export async function readWhole(source: Source, cached?: Stretch): Promise<Snapshot & { stretch: Stretch }> {
  const { gateway, key, transcript } = source;
  const [activity, { stretch, ...history }] = await Promise.all([
    readActivity(gateway, key),
    transcript.readAll(cached),
  ]);
  const { busy, interrupted, rowCount } = activity;
  const subagents = history.turns.flatMap(({ rows }) => subagentsIn(rows));
  const isAtRest = !busy && !interrupted && rowCount === stretch.rows.at(-1)?.seq && subagents.length === 0;
  const snapshot = isAtRest
    ? { ...EMPTY_SNAPSHOT, ...history, activity, ...clockOf(gateway) }
    : await readSnapshot(source, { from: "start", isLive: false, afterGap: false, unlessStreaming: [], subagents });
  return { ...snapshot, stretch };
}

/** A steer is stored as an ordinary prompt and marked a moment later. Until then it would pass for a new turn. */
export async function readSnapshot(source: Source, request: SnapshotRequest): Promise<Snapshot> {
  const deadline = Date.now() + STEER_MARK_PATIENCE_MS;
  const activityNow = activityReader(source.gateway, source.key);
  for (let waitMs = STEER_MARK_POLL_MS;; waitMs *= 2) {
    const snapshot = await readParts(source, request, activityNow);
    if (!hasUnmarkedSteer(snapshot) || Date.now() >= deadline) return snapshot;
    await pause(waitMs);
  }
}

/** A prompt is a steer if the run that is going began before it, by the clock or by that run's rows. */
function hasUnmarkedSteer({ turns, activity: { olderRunAt = Infinity, runId } }: Snapshot): boolean {
  const [before, last] = [turns.at(-2), turns.at(-1)];
  return turns.some(({ trigger, at = 0 }) => trigger === "prompt" && at > olderRunAt) ||
    (last?.trigger === "prompt" && last.rows.length === 0 && runId !== undefined && lastRunOf(before) === runId);
}

/** The rows are read last, so that whatever the other parts say has happened is in them. */
async function readParts(
  source: Source,
  request: SnapshotRequest,
  activityNow: () => Promise<Activity>,
): Promise<Snapshot> {
  const { gateway, key, transcript } = source;
  const { from, isLive, afterGap } = request;
  const children = await readChildren(gateway, request.subagents);
  const activity = await activityNow();
  const requests = afterGap || (isLive && activity.busy)
    ? (await Promise.all([readUserRequests(gateway), isLive ? readSessionApprovals(gateway, key) : []])).flat()
    : undefined;
  const { runId = "", queuedRunIds } = activity;
  const isStreaming = request.unlessStreaming.includes(runId) && !isHidden(activity);
  const reach = from === "start" ? toStart : from === "last_turn" ? toLastPrompt : toPrompts(...from.promptIds);
  const { turns, lacksStart = false } = isStreaming ? { turns: [] } : await transcript.readNews(reach, activity);
  const subagents = subagentStates(children, { key, turns, activity }, gateway.now);
  const unknown = turns.flatMap(({ rows }) => subagentsIn(rows)).filter(({ runId }) => !subagents.has(runId));
  if (unknown.length > 0) {
    return await readParts(source, { ...request, subagents: [...request.subagents, ...unknown] }, activityNow);
  }
  // A run that began between the two reads would pass for the one before it, or for none.
  const last = turns.findLast(({ trigger }) => trigger !== "post");
  if (last && last.id !== activity.runId && !endingOfRows(last.rows)) {
    const later = await activityNow();
    const hasLeftQueue = queuedRunIds.includes(last.id) && !later.queuedRunIds.includes(last.id);
    const hasChanged = hasLeftQueue || later.busy !== activity.busy || later.runId !== activity.runId ||
      later.olderRunAt !== activity.olderRunAt;
    if (hasChanged) return await readParts(source, request, activityNow);
  }
  return { activity, turns, lacksStart, subagents, requests, ...clockOf(gateway) };
}

const clockOf = ({ startedAt, now }: Gateway) => ({ startedAt, leadMs: now - Date.now() });

/** For a session that the gateway does not have. */
export const EMPTY_SNAPSHOT: Snapshot = {
  activity: { busy: false, interrupted: false, queuedRunIds: [] },
  turns: [],
  lacksStart: false,
  subagents: new Map(),
  startedAt: 0,
  leadMs: 0,
};
