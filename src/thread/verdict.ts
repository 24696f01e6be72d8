/** Whether a turn is alive, where its own events cannot say: for following it, cancelling it and loading it. No I/O. */
import type { Ending } from "../turn/events.ts";
import { resumesRuns } from "../gateway/sessions/keys.ts";
import { completedBy, failedWith, TIMED_OUT } from "../gateway/turns/endings.ts";
import { endingOfRows, isReportRun } from "../gateway/turns/rows.ts";
import { hasPrompt, isLastTurn, type StoredTurn } from "../gateway/turns/stored_turns.ts";
import { SUBAGENT_PATIENCE_MS } from "../gateway/turns/subagents.ts";
import { isUnconfirmed, mayRunTwice } from "./prompt.ts";
import { awaitsReport, hasSubagentAtWork, isReportFor, type Snapshot, type Turn } from "./state.ts";

export type Verdict =
  | { is: "running"; isStreaming?: boolean; awaits?: Turn["awaits"]; notice?: string }
  | { is: "unsent" }
  /** It was steered into another turn. */
  | { is: "joined" }
  /** It has ended, if that still holds after `patienceMs`. */
  | { is: "ended"; ending: Ending; patienceMs: number };

/** A row or a run can lag what announced it by this much. */
const LAG_MS = 3_000;
/** After a restart, a session waits until the runs that were resumed before it have ended. */
const RESUME_PATIENCE_MS = 300_000;
const AWAITING_RESUME = "The gateway has restarted. Waiting for it to resume this run…";

export const CUT_SHORT = failedWith(
  "The run stopped before it had finished, as it does when the gateway restarts. Send the prompt again to go on.",
);
export const NOT_RESUMED_YET = failedWith(
  "The gateway has restarted, and has yet to resume this run. Reopen the thread later to see it.",
);
export const DROPPED = failedWith(
  "The gateway has no turn for this prompt. A restart, a lost connection, or a /stop or /new from elsewhere can drop " +
    "a queued prompt, and /queue collect merges it with others. Send it again, unless the thread shows its answer.",
);

const MAY_HAVE_RUN = failedWith(
  "The gateway has restarted and the thread has been rewound, so this prompt may or may not have run. " +
    "Send it again if it is still needed.",
);

export function verdictOf(turn: Turn, snapshot: Snapshot, sessionKey: string, now: number): Verdict {
  const { activity, turns, startedAt, leadMs } = snapshot;
  const { prompt, runs } = turn;
  const ended = (ending: Ending, patienceMs = 0): Verdict => ({ is: "ended", ending, patienceMs });
  const stored = turns.findLast((each) => hasPrompt(each, turn.id));
  const isLast = !stored || isLastTurn(stored, turns);

  if (stored && stored.id !== turn.id) return { is: "joined" };
  // A send that failed before its run began may be tried again under the same id.
  const retryMs = !runs.ending && stored?.rows.some((row) => "failedRunId" in row) ? LAG_MS : 0;
  if (stored?.trigger === "post") return ended(endingOfRows(stored.rows) ?? completedBy("stop"), retryMs);
  // If its prompt is stored all the same, that was after the activity was read, whose run is still another turn's.
  if (activity.queuedRunIds.includes(prompt.runId)) return { is: "running" };
  const { runId = "" } = activity;
  // While a steer or a side question waits, the gateway names that as the session's run.
  if (runs.isLive(runId) || (runs.isStreaming && activity.busy)) return { is: "running", isStreaming: true };
  if (isReportFor(turn, runId) && !runs.has(runId)) return { is: "running", awaits: "run" };
  if (hasSubagentAtWork(turn, snapshot)) {
    const isAtWorkToo = activity.busy && isLast && !runs.ending && !endingOfRows(stored?.rows ?? []);
    return { is: "running", awaits: isAtWorkToo ? "run" : "subagents" };
  }

  const hasRestarted = startedAt > Math.min(turn.beganAt, (stored?.at ?? Infinity) - leadMs);
  // A prompt gets an empty ending as it joins the queue, where it has no row. A command can be answered by one, and so
  // can a prompt that a plugin handles, which is stored first.
  const wasQueued = runs.isEmpty && (hasRestarted || (prompt.isCommand === false && !stored));
  const reported = wasQueued ? undefined : runs.ending;
  const ending = truerEnding(turn, stored);
  const resumesUntil = resumesRuns(sessionKey) && hasRestarted ? startedAt + RESUME_PATIENCE_MS : 0;
  // A run that a shutdown aborted is resumed like one that a crash cut short.
  const isInterrupted = activity.interrupted && stored && isLast && !reported && ending?.type !== "turn_completed";
  if (isInterrupted && resumesUntil > 0) {
    return now < resumesUntil ? { is: "running", awaits: "run", notice: AWAITING_RESUME } : ended(NOT_RESUMED_YET);
  }
  if (!isLast) return ended(ending ?? reported ?? CUT_SHORT);
  // A run goes on after a whole message if a prompt is steered into it.
  const isReportDue = awaitsReport(turn, snapshot);
  const mayGoOn = isReportDue || runs.liveIds.some((id) => !runs.ending || isReportRun(id));
  if (ending && mayGoOn && activity.busy) return { is: "running" };
  if (ending) return ended(ending, isReportDue ? SUBAGENT_PATIENCE_MS : retryMs);

  if (!stored && !runs.ending && isUnconfirmed(prompt)) {
    return mayRunTwice(prompt, { startedAt, sessionId: activity.sessionId }) ? ended(MAY_HAVE_RUN) : { is: "unsent" };
  }
  if (activity.busy) return { is: "running", awaits: stored && "run" };
  return ended(reported ?? (stored ? CUT_SHORT : DROPPED), LAG_MS);
}

/** A report that calls the token limit an error, or silence an abort, may have lost the event that corrects it. */
function truerEnding(turn: Turn, { rows }: Pick<StoredTurn, "rows"> = { rows: [] }): Ending | undefined {
  const reported = turn.runs.isEmpty ? undefined : turn.runs.ending;
  const stored = endingOfRows(rows);
  if (reported?.type !== "turn_failed") return stored?.type === "turn_completed" ? stored : reported ?? stored;
  // Gateway 2026.6.11 may send an error after a run's real ending.
  const mayBeLate = turn.missedEvents && reported !== TIMED_OUT;
  if (stored?.type === "turn_completed" && (stored.reason !== "end_turn" || mayBeLate)) return stored;
  const last = rows.at(-1);
  const cause = last?.role === "assistant" && !last.failedRunId ? last.errorMessage : undefined;
  return !cause || reported.message.includes(cause)
    ? reported
    : failedWith(`${reported.message} The model said: ${cause}`);
}
