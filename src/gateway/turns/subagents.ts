/** What the gateway knows of the subagents that a turn spawned. */
import * as z from "zod";
import { listOf, maybeString } from "../../common/lenient.ts";
import type { Ending, TurnEvent } from "../../turn/events.ts";
import type { Gateway } from "../gateway.ts";
import type { Child } from "../tools/results.ts";
import { readLatestRows } from "./history.ts";
import { endingOfRows, textOfRow } from "./rows.ts";
import { completedBy, failedWith } from "./signals.ts";
import { visibleText } from "./visible_text.ts";

const task = z.object({
  taskId: z.string(),
  runId: z.string(),
  status: z.string(),
  deliveryStatus: maybeString,
  error: maybeString,
});

export type Task = z.infer<typeof task>;

const taskList = z.object({ tasks: listOf(task) });

/** By run id. */
export async function readTasks(gateway: Gateway, sessionKey: string): Promise<Map<string, Task>> {
  const { tasks } = await gateway.call("tasks.list", { sessionKey, limit: 500 }, taskList);
  return new Map(tasks.map((each) => [each.runId, each]));
}

export function isWorking(each: Task | undefined): boolean {
  return each?.status === "queued" || each?.status === "running";
}

/** The parent answers each child, or all at once, in a run whose id names them. */
export function answersChild(runId: string, child: Child): boolean {
  return runId.startsWith("announce:") && runId.includes(child.runId);
}

export function childFinished({ toolId }: Child, ending: Ending, text: string): TurnEvent {
  const cause = ending.type === "turn_failed" ? ending.message : "The subagent was stopped.";
  const ok = ending.type === "turn_completed";
  return { type: "tool_finished", id: toolId, outcome: { ok, output: ok ? text : `${text}\n\n${cause}`.trim() } };
}

/** The outcome of a child that has ended. Its session may be gone by now, and so may its task. */
export async function readChildOutcome(gateway: Gateway, child: Child, known: Task | undefined): Promise<TurnEvent> {
  const rows = await readLatestRows(gateway, child.sessionKey, 1);
  const [last] = rows;
  const succeeded = known === undefined || known.status === "completed";
  const ending = succeeded ? endingOfRows(rows) ?? completedBy("stop") : failedWith(known.error ?? known.status);
  return childFinished(child, ending, last?.role === "assistant" ? visibleText(textOfRow(last)) : "");
}

/** The parent has not answered this child's outcome yet. */
export function awaitsReport(each: Task | undefined): boolean {
  return each?.deliveryStatus === "pending" || each?.deliveryStatus === "session_queued";
}

/** Cancels through the task, because a child whose run is merely aborted is still reported to its parent. */
export async function stopChildren(gateway: Gateway, parentKey: string, children: Child[]): Promise<void> {
  if (children.length === 0) return;
  const tasks = await readTasks(gateway, parentKey);
  const working = children.flatMap(({ runId }) => tasks.get(runId) ?? []).filter(isWorking);
  await Promise.all(working.map(({ taskId }) => gateway.call("tasks.cancel", { taskId })));
}
