/**
 * What the gateway knows of the subagents that a session spawned. A subagent's own session says whether it is at work.
 * Nothing says whether its parent is still to answer its outcome, so that is inferred from the parent's rows.
 * @module
 */
import type { Ending } from "../../turn/events.ts";
import { dialectOf } from "../dialect.ts";
import type { Gateway } from "../gateway.ts";
import { describeSession } from "../sessions/directory.ts";
import { abortSession } from "../sessions/ending.ts";
import { isAcpKey } from "../sessions/keys.ts";
import type { SessionRow } from "../sessions/row.ts";
import { unlessRefused } from "../link/refusals.ts";
import type { SubagentRef } from "../tools/results.ts";
import { completedBy, failedWith, TIMED_OUT } from "./endings.ts";
import { type Activity, readLatestRows } from "./history.ts";
import { endingOfRows, isPost, isReport, isReportRun, type Row, textOfRow, timeOfRow } from "./rows.ts";
import type { StoredTurn } from "./stored_turns.ts";
import { visibleText } from "./visible_text.ts";

/** How long a subagent may take to start, and an idle parent to begin its answer. */
export const SUBAGENT_PATIENCE_MS = 15_000;

const LOST = failedWith("The subagent was cut short, as it is when the gateway restarts.");

/** `reporting`: it has ended, and the parent has yet to answer its outcome. */
export type SubagentState =
  | { is: "working" }
  | { is: "reporting" | "done"; ending: Ending; text: string };

/** A subagent's session, which may be gone once it has ended, and then its last rows. Without those it is at work. */
export interface Child extends SubagentRef {
  session: SessionRow | undefined;
  rows?: readonly Row[];
}

export interface Parent {
  key: string;
  turns: readonly StoredTurn[];
  activity: Activity;
}

/** One that the gateway refuses to describe, as after its agent was removed, counts as gone: its thread must still load. */
const sessionOf = (gateway: Gateway, { sessionKey }: SubagentRef) =>
  unlessRefused(describeSession(gateway, sessionKey));

export function readChildren(gateway: Gateway, subagents: readonly SubagentRef[]): Promise<Child[]> {
  return Promise.all(subagents.map(async (subagent) => {
    const session = await sessionOf(gateway, subagent);
    if (isAtWork(session, gateway)) return { ...subagent, session };
    const rows = session && await unlessRefused(readLatestRows(gateway, subagent.sessionKey));
    const isDropped = session?.status === "killed" && dialectOf(await gateway.ready()).dropsStoppedSubagents;
    return { ...subagent, ...isDropped && { isQuiet: true }, session, rows: rows ?? [] };
  }));
}

export async function stopSubagents(gateway: Gateway, subagents: readonly SubagentRef[]): Promise<void> {
  await Promise.all(subagents.map(async (subagent) => {
    if (isAtWork(await sessionOf(gateway, subagent), gateway)) await abortSession(gateway, subagent.sessionKey);
  }));
}

function isAtWork(session: SessionRow | undefined, { now, startedAt }: Gateway): boolean {
  if (!session) return false;
  const { subagentRunState: state, status, endedAt, updatedAt = 0 } = session;
  if (state === "active" || session.hasActiveRun) return true;
  if (status === "killed") return false;
  // One that waits for subagents of its own is "done" meanwhile.
  if (state === "paused" || state === "historical") return state === "paused" || session.hasActiveSubagentRun === true;
  // One that is about to start reads as "interrupted", like one that a restart has cut off.
  return endedAt === undefined && now - updatedAt < Math.min(SUBAGENT_PATIENCE_MS, Date.now() - startedAt);
}

/** By run id. `now` is by the gateway's clock, as the rows' times are. */
export function subagentStates(children: readonly Child[], parent: Parent, now: number): Map<string, SubagentState> {
  const due = children.length > 0 ? withReportDue(children, parent, now) : [];
  return new Map(children.map((child): [string, SubagentState] => {
    const { runId, session, rows } = child;
    if (!rows) return [runId, { is: "working" }];
    const last = rows.at(-1);
    const text = last?.role === "assistant" ? visibleText(textOfRow(last)) : "";
    return [runId, { is: due.includes(child) ? "reporting" : "done", ending: endingOf(session, rows), text }];
  }));
}

function withReportDue(children: readonly Child[], { key, turns, activity }: Parent, now: number): Child[] {
  const rows = turns.flatMap(({ prompt, rows }) => prompt ? [prompt, ...rows] : rows);
  // A report waits for the parent's run to end, and may wait for the other subagents.
  const quietSince = Math.max(activity.endedAt ?? 0, timeOf(rows.at(-1)), ...children.map(endOf));
  // The gateway never runs the parent's answer in an `acp:` session.
  if (isAcpKey(key) || (!activity.busy && now - quietSince >= SUBAGENT_PATIENCE_MS)) return [];

  const reports = reportsIn(rows);
  const unnamed = children
    .filter(({ isQuiet, session, rows }) => rows && !isQuiet && session?.endedAt)
    .filter(({ runId }) => !reports.some(({ id }) => id?.includes(runId)));
  // Reports that name no one come in any order, so each of these subagents waits until there are enough for all.
  const since = (child: Child, times: number[]) => times.filter((at) => at >= endOf(child)).length;
  const reportTimes = reports.flatMap(({ id, at }) => id ? [] : at);
  return unnamed.some((child) => since(child, reportTimes) < since(child, unnamed.map(endOf))) ? unnamed : [];
}

function endingOf(session: SessionRow | undefined, rows: readonly Row[]): Ending {
  const stored = endingOfRows(rows);
  if (session?.status === "killed") return { type: "turn_cancelled" };
  if (session?.status === "timeout") return TIMED_OUT;
  if (session?.status === "failed") return stored?.type === "turn_failed" ? stored : failedWith(session.lastRunError);
  return stored ?? (session?.subagentRunState === "interrupted" ? LOST : completedBy("stop"));
}

const endOf = ({ session }: Child): number => session?.endedAt ?? 0;
const timeOf = (row: Row | undefined): number => timeOfRow(row) ?? 0;

/** A report's `id` names its subagents. Gateway 2026.6.11 stores none. */
function reportsIn(rows: readonly Row[]): { id?: string; at: number }[] {
  return rows.flatMap((row, index) => {
    if (row.role !== "user" && row.role !== "assistant") return [];
    const id = row.__openclaw?.runId ?? row.idempotencyKey;
    if (id) return isReportRun(id) ? { id, at: timeOf(row) } : [];
    // Unless it is steered into a run, all that is stored is an answer which follows another.
    const isUnnamed = row.role === "user"
      ? isReport(row)
      : !isPost(row) && row.stopReason !== "aborted" && endingOfRows(rows.slice(index - 1, index));
    return isUnnamed ? { at: timeOf(row) } : [];
  });
}
