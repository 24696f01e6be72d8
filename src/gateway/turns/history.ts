/** Reads a session's past and present from the gateway. */
import * as z from "zod";
import { lenient, listOf, maybeBoolean, maybeNumber, maybeString } from "../../common/lenient.ts";
import type { Gateway } from "../gateway.ts";
import { readTranscript } from "../sessions/transcript.ts";
import { type Row, storedRows } from "./rows.ts";

/** Of a session that no thread here follows, such as a subagent's. */
export async function readLatestRows(gateway: Gateway, key: string): Promise<Row[]> {
  return storedRows.parse((await readTranscript(gateway, key, { isEnough: () => true })).rows);
}

const usageReply = z.object({ messages: listOf(z.unknown()), hasMore: maybeBoolean });

/** The latest rows, without their text. */
export async function readUsage(
  gateway: Gateway,
  sessionKey: string,
  limit: number,
): Promise<{ rows: Row[]; hasStart: boolean }> {
  const params = { sessionKey, limit, maxChars: 1 };
  const { messages, hasMore = messages.length >= limit } = await gateway.call("chat.history", params, usageReply);
  return { rows: storedRows.parse(messages), hasStart: !hasMore };
}

/** What a session is doing now. */
export interface Activity {
  busy: boolean;
  /** The run that is streaming. A busy session lacks one between runs. */
  runId?: string;
  queuedRunIds: string[];
  /** Otherwise the release does not tell what is queued. */
  listsQueue?: boolean;
  /** Its row says "running" with nothing behind it, as it does after a crash. */
  interrupted: boolean;
  /** `runId` has not begun, so its prompt may not be stored yet. */
  isStarting?: boolean;
  /** The gateway has named a run, such as a steer, that is younger than the one going. That one began at this time. */
  olderRunAt?: number;
  /** When its latest run began and ended, by the gateway's clock. */
  beganAt?: number;
  endedAt?: number;
  /** A rewind gives the session another. */
  sessionId?: string;
  rowCount?: number;
}

const LONGEST_QUEUE = 20;

const activityReply = z.object({
  sessionId: maybeString,
  totalMessages: maybeNumber,
  sessionInfo: lenient(
    z.object({ hasActiveRun: maybeBoolean, status: maybeString, startedAt: maybeNumber, endedAt: maybeNumber }),
  ),
  inFlightRun: lenient(z.object({ runId: z.string(), startedAt: maybeNumber })),
  pendingInputs: lenient(z.object({
    items: listOf(z.object({ runId: z.string(), state: z.literal("queued") })),
    nextBefore: maybeNumber,
  })),
});

export async function readActivity(gateway: Gateway, sessionKey: string): Promise<Activity> {
  const read = (limit: number) => gateway.call("chat.history", { sessionKey, limit, maxChars: 1 }, activityReply);
  // One limit holds for the rows, which are not wanted, and for the queue.
  const reply = await read(1);
  return activityOf(reply.pendingInputs?.nextBefore === undefined ? reply : await read(LONGEST_QUEUE));
}

/** While a steer waits, the gateway names that in place of the run. */
export const isHidden = ({ queuedRunIds, runId = "" }: Activity): boolean => queuedRunIds.includes(runId);

/** For several reads in a row. A run that one of them has named keeps its name, though a steer hides it from the next. */
export function activityReader(gateway: Gateway, sessionKey: string): () => Promise<Activity> {
  let named: Activity | undefined;
  return async () => {
    const activity = await readActivity(gateway, sessionKey);
    const { runId, olderRunAt, isStarting } = activity;
    if (runId && olderRunAt === undefined && !isStarting && !isHidden(activity)) return named = activity;
    const hidesNamed = isHidden(activity) && olderRunAt !== undefined && olderRunAt === named?.beganAt;
    return hidesNamed ? { ...activity, runId: named?.runId } : activity;
  };
}

function activityOf(reply: z.infer<typeof activityReply>): Activity {
  const { sessionInfo, inFlightRun, pendingInputs, sessionId, totalMessages: rowCount } = reply;
  const busy = sessionInfo?.hasActiveRun === true || inFlightRun !== undefined;
  const { startedAt = Infinity, endedAt } = sessionInfo ?? {};
  const isYounger = (inFlightRun?.startedAt ?? -Infinity) > startedAt;
  return {
    busy,
    runId: inFlightRun?.runId,
    queuedRunIds: pendingInputs?.items.map(({ runId }) => runId) ?? [],
    listsQueue: pendingInputs !== undefined,
    interrupted: !busy && sessionInfo?.status === "running",
    isStarting: isYounger && endedAt !== undefined,
    olderRunAt: isYounger && endedAt === undefined ? startedAt : undefined,
    beganAt: sessionInfo?.startedAt,
    endedAt,
    sessionId,
    rowCount,
  };
}
