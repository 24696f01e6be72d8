/** Reads a session's past and present from the gateway. */
import * as z from "zod";
import { lenient, listOf, maybeBoolean, maybeString } from "../../common/lenient.ts";
import type { Gateway } from "../gateway.ts";
import { resumesRuns } from "../sessions/keys.ts";
import { type Row, splitTurns, storedRows, type StoredTurn } from "./rows.ts";

const FIRST_PAGE_ROWS = 16;
const EVERY_ROW = 1_000_000;

const page = z.object({ messages: z.array(z.unknown()) });

export async function readLatestRows(gateway: Gateway, key: string, limit = FIRST_PAGE_ROWS): Promise<Row[]> {
  return storedRows.parse((await gateway.call("sessions.get", { key, limit }, page)).messages);
}

export async function readAllTurns(gateway: Gateway, key: string): Promise<StoredTurn[]> {
  return splitTurns(await readLatestRows(gateway, key, EVERY_ROW));
}

/** The latest rows as `parse` gives them, read back until they are `enough` or there are no more. */
export async function readBack<Rows>(
  gateway: Gateway,
  key: string,
  parse: (rows: unknown[]) => Rows,
  enough: (rows: Rows) => boolean,
): Promise<Rows> {
  for (let limit = FIRST_PAGE_ROWS;; limit *= 8) {
    const { messages } = await gateway.call("sessions.get", { key, limit }, page);
    const rows = parse(messages);
    if (messages.length < limit || enough(rows)) return rows;
  }
}

/** The turn with this id and all later ones, or none. */
export function readTurnsFrom(gateway: Gateway, key: string, turnId: string): Promise<StoredTurn[]> {
  const turnsFrom = (rows: unknown[]) => {
    const turns = splitTurns(storedRows.parse(rows));
    const at = turns.findLastIndex(({ id }) => id === turnId);
    return at < 0 ? [] : turns.slice(at);
  };
  return readBack(gateway, key, turnsFrom, (turns) => turns.length > 0);
}

/** What a session is doing now. */
export interface Activity {
  busy: boolean;
  /** The run that is streaming. A busy session lacks one between runs. */
  runId?: string;
  queuedRunIds: string[];
  /** Its row says "running" with nothing behind it, as it does after a crash. */
  interrupted: boolean;
}

const activity = z.object({
  sessionInfo: lenient(z.object({ hasActiveRun: maybeBoolean, status: maybeString })),
  inFlightRun: lenient(z.object({ runId: z.string() })),
  pendingInputs: lenient(z.object({ items: listOf(z.object({ runId: z.string(), state: z.literal("queued") })) })),
}).transform(({ sessionInfo, inFlightRun, pendingInputs }): Activity => {
  const busy = sessionInfo?.hasActiveRun === true || inFlightRun !== undefined;
  return {
    busy,
    runId: inFlightRun?.runId,
    queuedRunIds: pendingInputs?.items.map(({ runId }) => runId) ?? [],
    interrupted: !busy && sessionInfo?.status === "running",
  };
});

export function readActivity(gateway: Gateway, sessionKey: string): Promise<Activity> {
  return gateway.call("chat.history", { sessionKey, limit: 1, maxChars: 1 }, activity);
}

/** Whether the gateway has restarted since `time`, and then takes up this session's runs again. */
export function mayResumeRunFrom(gateway: Gateway, sessionKey: string, time: number): boolean {
  return resumesRuns(sessionKey) && gateway.startedAt > time;
}
