/** Reads a session's past and present from the gateway. */
import * as z from "zod";
import { lenient, listOf, maybeBoolean, maybeNumber, maybeString } from "../../common/lenient.ts";
import type { Gateway } from "../gateway.ts";
import { readTranscript } from "../sessions/transcript.ts";
import { hasPrompt, type Row, splitTurns, storedRows, type StoredTurn } from "./rows.ts";

const turnsIn = (rows: unknown[]) => splitTurns(storedRows.parse(rows));

export async function readLatestRows(gateway: Gateway, key: string): Promise<Row[]> {
  return storedRows.parse((await readTranscript(gateway, key, () => true)).rows);
}

/** The latest turns, as far back as it takes to have each of these prompts. With none, or one that is gone, all. */
export async function readTurns(
  gateway: Gateway,
  key: string,
  ...promptIds: (string | undefined)[]
): Promise<{ turns: StoredTurn[]; lacksStart: boolean }> {
  const ids = promptIds.filter((id) => id !== undefined);
  const startIn = (turns: StoredTurn[]) =>
    Math.min(...ids.map((id) => turns.findLastIndex((turn) => hasPrompt(turn, id))));
  const isEnough = ids.length === 0 ? undefined : (rows: unknown[]) => startIn(turnsIn(rows)) >= 0;
  const { rows, lacksStart } = await readTranscript(gateway, key, isEnough);
  const turns = turnsIn(rows);
  return { turns: isEnough ? turns.slice(Math.max(0, startIn(turns))) : turns, lacksStart };
}

/** The last turn, and whatever else the last few rows have. */
export async function readLastTurns(gateway: Gateway, key: string): Promise<StoredTurn[]> {
  const { rows } = await readTranscript(gateway, key, (latest) => turnsIn(latest).some(({ prompt }) => prompt));
  return turnsIn(rows);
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
  /** `runId` is younger than the run that is going, as a steer is. This is when that began, by the gateway's clock. */
  olderRunAt?: number;
  /** When its last run ended, by the gateway's clock. */
  endedAt?: number;
}

const LONGEST_QUEUE = 20;

const activityReply = z.object({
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

function activityOf({ sessionInfo, inFlightRun, pendingInputs }: z.infer<typeof activityReply>): Activity {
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
    endedAt,
  };
}
