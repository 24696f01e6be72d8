/** How a session's rows fall into turns. No I/O. */
import type { SubagentRef } from "../tools/results.ts";
import { visibleText } from "./visible_text.ts";
import {
  endingOfRows,
  filesOfRow,
  isOmitted,
  isPost,
  isReportRun,
  isSteer,
  promptIdOf,
  refusesAcpKey,
  type Row,
  subagentsIn,
  textOfRow,
  type Trigger,
  triggerOf,
  type UserRow,
} from "./rows.ts";

export interface StoredTurn {
  /** The id of the run that the prompt began, where a client named one. Empty for rows before the first prompt. */
  id: string;
  trigger: Trigger;
  /** When the gateway stored it, by its own clock. */
  at?: number;
  prompt?: UserRow;
  /** All that follows the prompt, with the prompts that were steered into its run. */
  rows: Row[];
}

/** The gateway, too, takes this much beside HEARTBEAT_OK for nothing to report. */
const LONGEST_QUIET_ANSWER = 300;
export function splitTurns(rows: readonly Row[]): StoredTurn[] {
  const turns: StoredTurn[] = [];
  let current: StoredTurn | undefined;
  const begin = (turn: StoredTurn) => (turns.push(turn), turn);
  const takesReports = (runId?: string) =>
    current?.trigger === "report" && current.rows.length === 0 ||
    isFirstReport(runId, subagentsIn(current?.rows ?? []), runsIn(current?.rows ?? []));
  for (const [index, row] of rows.entries()) {
    if (row.role === "user") {
      const trigger = row.__openclaw?.steerTargetRunId && current ? undefined : triggerOf(row, current?.rows);
      if (trigger && !(trigger === "report" && takesReports([promptIdOf(row)].find(isReportRun)))) {
        const id = promptIdOf(row);
        // A second try takes the place of the first.
        if (turns.at(-1)?.id === id) turns.pop();
        const at = row.__openclaw?.recordTimestampMs ?? row.timestamp;
        current = begin({ id, trigger, at, prompt: row, rows: [] });
        continue;
      }
    } else if (row.role === "system") {
      const next = rows[index + 1];
      const goesOn = next ? next.role === "assistant" && !isPost(next) : !endingOfRows(current?.rows ?? []);
      if (current && goesOn && row.__openclaw.kind === "compaction") current.rows.push(row);
      else begin({ id: row.__openclaw.id, trigger: "post", at: row.timestamp, rows: [row] });
      continue;
    } else if (row.role === "assistant") {
      const { runId, id = `row ${row.timestamp}` } = row.__openclaw ?? {};
      if (refusesAcpKey(textOfRow(row))) continue;
      if (row.failedRunId && `${row.failedRunId}:user` !== current?.prompt?.idempotencyKey) {
        // Unless a turn is open whose run this may have been, the run failed before its prompt was stored.
        const isAlone = !current || endingOfRows(current.rows);
        if (isAlone) begin({ id: row.failedRunId, trigger: "post", at: row.timestamp, rows: [row] });
        continue;
      }
      if (isPost(row)) {
        begin({ id, trigger: "post", at: row.timestamp, rows: [row] });
        continue;
      }
      if (isReportRun(runId) && runId !== lastRunOf(current) && !takesReports(runId)) {
        current = begin({ id: runId!, trigger: "report", at: row.timestamp, rows: [] });
      }
    }
    (current ??= begin({ id: "", trigger: "report", rows: [] })).rows.push(row);
  }
  return turns;
}

export function lastRunOf(turn: StoredTurn | undefined): string | undefined {
  return turn?.rows.findLast((row) => row.role === "assistant")?.__openclaw?.runId;
}

const runsIn = (rows: readonly Row[]) => rows.flatMap((row) => row.role === "assistant" && row.__openclaw?.runId || []);

/**
 * Whether this run is the first of `earlier` ones to answer one of these subagents, and so part of their turn. Nothing
 * tells that another will follow, as one does that sums up several, so that is a turn of its own.
 */
export function isFirstReport(
  runId: string | undefined,
  subagents: readonly SubagentRef[],
  earlier: readonly string[],
): boolean {
  const isAnswered = (subagent: SubagentRef) =>
    earlier.some((each) => each !== runId && isReportRun(each) && each.includes(subagent.runId));
  return subagents.some((subagent) => runId === undefined || (runId.includes(subagent.runId) && !isAnswered(subagent)));
}

/** A wake shows only once it has ended with something to say. */
export function isQuiet({ trigger, rows }: StoredTurn): boolean {
  if (trigger !== "wake") return false;
  const last = rows.at(-1);
  if (last?.role !== "assistant" || endingOfRows(rows)?.type !== "turn_completed") return true;
  if (filesOfRow(last, 0).length > 0) return false;
  const answer = visibleText(textOfRow(last));
  const rest = answer.replace(/^\W*HEARTBEAT_OK|HEARTBEAT_OK\W{0,4}$/g, "");
  return rest.length <= (rest === answer ? 0 : LONGEST_QUIET_ANSWER);
}

/** Gives the latest turns whose prompts were omitted the latest of `ids` that no turn has. */
export function withOmittedIds(turns: readonly StoredTurn[], ids: readonly string[]): readonly StoredTurn[] {
  if (!turns.some(({ prompt }) => isOmitted(prompt))) return turns;
  const missing = ids.filter((id) => !turns.some((turn) => hasPrompt(turn, id)));
  return turns.toReversed().map((turn) => isOmitted(turn.prompt) ? { ...turn, id: missing.pop() ?? turn.id } : turn)
    .reverse();
}

/** Whether the rows that a run stores next are added to this turn. */
export function isLastTurn(turn: StoredTurn, turns: readonly StoredTurn[]): boolean {
  return turns.slice(turns.indexOf(turn) + 1).every(({ trigger }) => trigger === "post");
}

/** Whether the prompt with this id began the turn, or was steered into it. */
export function hasPrompt(turn: StoredTurn, id: string): boolean {
  return turn.id === id || turn.rows.some((row) => isSteer(row) && promptIdOf(row) === id);
}
