/** What the gateway knows of the subagents that a session spawned. */
import * as z from "zod";
import { listOf, maybeString } from "../../common/lenient.ts";
import type { Ending } from "../../turn/events.ts";
import type { Gateway } from "../gateway.ts";
import { isAcpKey } from "../sessions/keys.ts";
import type { SubagentRef } from "../tools/results.ts";
import { completedBy, failedWith } from "./endings.ts";
import { readLatestRows } from "./history.ts";
import { endingOfRows, textOfRow } from "./rows.ts";
import { visibleText } from "./visible_text.ts";

const task = z.object({
  taskId: z.string(),
  runId: z.string(),
  status: z.string(),
  deliveryStatus: maybeString,
  error: maybeString,
});

type Task = z.infer<typeof task>;

/** `reporting`: it has ended, and the parent has yet to answer its outcome. */
export type SubagentState =
  | { is: "working" }
  | { is: "reporting" | "done"; ending: Ending; text: string };

const isWorking = (each: Task | undefined) => each?.status === "queued" || each?.status === "running";

async function readTasks(gateway: Gateway, sessionKey: string): Promise<Map<string, Task>> {
  const { tasks } = await gateway.call("tasks.list", { sessionKey, limit: 500 }, z.object({ tasks: listOf(task) }));
  return new Map(tasks.map((each) => [each.runId, each]));
}

/** By run id. The session of one that has ended may be gone by now, and so may its task. */
export async function readSubagents(
  gateway: Gateway,
  parentKey: string,
  subagents: readonly SubagentRef[],
): Promise<Map<string, SubagentState>> {
  const tasks = await readTasks(gateway, parentKey);
  const stateOf = async ({ sessionKey, runId }: SubagentRef): Promise<SubagentState> => {
    const known = tasks.get(runId);
    if (isWorking(known)) return { is: "working" };
    const rows = await readLatestRows(gateway, sessionKey);
    const last = rows.at(-1);
    const succeeded = known === undefined || known.status === "completed";
    // The gateway never runs the parent's answer in an `acp:` session.
    // Nor for a cancelled task, whose delivery stays queued until the session's next run.
    const awaitsReport = !isAcpKey(parentKey) && known?.status !== "cancelled" &&
      /^(pending|session_queued)$/.test(known?.deliveryStatus ?? "");
    return {
      is: awaitsReport ? "reporting" : "done",
      ending: succeeded ? endingOfRows(rows) ?? completedBy("stop") : failedWith(known.error ?? known.status),
      text: last?.role === "assistant" ? visibleText(textOfRow(last)) : "",
    };
  };
  return new Map(await Promise.all(subagents.map(async (each) => [each.runId, await stateOf(each)] as const)));
}

/** Cancels through the task, because a subagent whose run is merely aborted is still reported to its parent. */
export async function stopSubagents(gateway: Gateway, parentKey: string, runIds: readonly string[]): Promise<void> {
  if (runIds.length === 0) return;
  const tasks = await readTasks(gateway, parentKey);
  const working = runIds.flatMap((runId) => tasks.get(runId) ?? []).filter(isWorking);
  await Promise.all(working.map(({ taskId }) => gateway.call("tasks.cancel", { taskId })));
}
