/** What a look at the gateway does to a thread: it makes up for missed events, and ends the turns that are over. No I/O. */
import type { TurnEvent } from "../../turn/events.ts";
import { isAcpKey } from "../sessions/keys.ts";
import { hasPrompt, type StoredTurn, withOmittedIds } from "../turns/rows.ts";
import { onRequest } from "./events.ts";
import { readRows, subagentFinished } from "./reading.ts";
import {
  adoptRun,
  type Draft,
  endTurn,
  enter,
  isUnsent,
  liveRuns,
  notify,
  POLL_MS,
  QUIET_CHECK_MS,
  show,
  type Snapshot,
  type SnapshotRequest,
  type Thread,
  type Turn,
} from "./state.ts";
import { type Verdict, verdictOf } from "./verdict.ts";

const NO_REPORT = "The gateway does not pass a subagent's outcome on in this thread. Ask the agent to fetch that.";

const sentTurns = ({ turns }: Thread) => turns.filter((turn) => !isUnsent(turn) && turn.phase !== "sending");

export function snapshotRequestOf(thread: Thread): SnapshotRequest {
  const turns = sentTurns(thread);
  const [first, second] = turns;
  return {
    from: first?.id,
    afterGap: turns.some(({ phase }) => phase === "catching_up"),
    unlessStreaming: first?.phase === "running" && !second ? liveRuns(first) : [],
    subagents: turns.flatMap(({ reading }) => reading.subagents),
  };
}

export function onSnapshot(draft: Draft, read: Snapshot): void {
  const { thread, effects } = draft;
  const snapshot = { ...read, turns: withOmittedIds(read.turns, sentTurns(thread).map(({ id }) => id)) };
  for (const turn of sentTurns(thread)) {
    const isStreaming = turn.phase === "running" && turn.runs.get(snapshot.activity.runId ?? "") === "live";
    const stored = snapshot.turns.findLast(({ id }) => id === turn.id);
    if (stored && !isStreaming) catchUp(draft, turn, stored, snapshot);
    reconnected(draft, turn);
    const verdict = verdictOf(turn, snapshot, thread.place.key, draft.now);
    if (turn.phase === "cancelling") goOnCancelling(draft, turn, verdict, snapshot);
    else follow(draft, turn, verdict, snapshot);
  }
  if (!snapshot.requests) return;
  effects.push({ type: "withdraw_all_but", ids: snapshot.requests.map(({ id }) => id) });
  for (const request of snapshot.requests) onRequest(draft, request);
}

export function reconnected(draft: Draft, turn: Turn): void {
  if (turn.lostAt !== undefined) notify(draft, turn, "Reconnected.");
  turn.lostAt = undefined;
}

/** Shows a turn's rows, and the outcome of each of its subagents that has ended. */
export function catchUp(draft: Draft, turn: Turn, { rows }: StoredTurn, { subagents }: Snapshot): void {
  const { thread } = draft;
  // An answer that was streamed whole is not compared with its row, which the gateway has cleaned in another way.
  const wasStreamed = turn.reported && !turn.missedEvents && turn.reading.inexactText === undefined;
  const isAnswer = (event: TurnEvent) => event.type === "text_delta" && event.channel === "answer";
  show(draft, turn, readRows(turn.reading, rows).filter((event) => !(wasStreamed && isAnswer(event))));
  if (rows.length !== turn.rowCount) {
    // Text that came before these rows can no longer be placed. It is cumulative, so what comes next has it too.
    thread.held = thread.held.filter((event) =>
      event.type !== "signal" || !turn.runs.has(event.runId) || !/^(joined_)?text$/.test(event.signal.is)
    );
    Object.assign(turn, { rowCount: rows.length, missedEvents: true });
  }
  for (const subagent of turn.reading.subagents) {
    const state = subagents.get(subagent.runId);
    if (!state || state.is === "working") continue;
    show(draft, turn, [subagentFinished(subagent, state.ending, state.text)]);
    if (isAcpKey(thread.place.key) && turn.origin === "own") notify(draft, turn, NO_REPORT);
  }
}

function follow(draft: Draft, turn: Turn, verdict: Verdict, snapshot: Snapshot): void {
  const { now } = draft;
  if (verdict.is === "unsent") return enter(turn, "sending", now);
  if (verdict.is === "ended" && hasHeld(turn, verdict.patienceMs, now)) {
    return endTurn(draft, turn, { ending: verdict.ending, isFinal: true });
  }
  enter(turn, "running", now + (verdict.is === "running" && verdict.isStreaming ? QUIET_CHECK_MS : POLL_MS));
  if (verdict.is === "ended") return;
  if (verdict.notice) notify(draft, turn, verdict.notice);
  Object.assign(turn, { awaitsRun: verdict.awaitsRun ?? false, waitingSince: undefined });
  const runId = unclaimedRun(draft, verdict, snapshot);
  if (runId) adoptRun(draft, turn, runId);
}

function goOnCancelling(draft: Draft, turn: Turn, verdict: Verdict, snapshot: Snapshot): void {
  const { activity, subagents, turns } = snapshot;
  const isQueued = activity.queuedRunIds.includes(turn.runId);
  const hasSubagentAtWork = turn.reading.subagents.some(({ runId }) => subagents.get(runId)?.is === "working");
  const isStreaming = verdict.is === "running" && verdict.isStreaming;
  const runId = isStreaming ? activity.runId : isQueued ? turn.runId : unclaimedRun(draft, verdict, snapshot);
  const mayYetRun = verdict.is === "running" && verdict.awaitsRun && turns.some((each) => hasPrompt(each, turn.id));
  if (!runId && !hasSubagentAtWork && !mayYetRun || hasHeld(turn, draft.thread.graceMs, draft.now)) {
    return endTurn(draft, turn, { ending: { type: "turn_cancelled" }, isFinal: true });
  }
  turn.unwantedRuns = runId ? [runId] : hasSubagentAtWork ? [] : undefined;
  turn.dueAt = draft.now + (turn.unwantedRuns ? 0 : POLL_MS / 2);
}

/** The session's active run, if the turn awaits one and no turn has this. A prompt that is only queued is no run. */
function unclaimedRun(
  { thread }: Draft,
  verdict: Verdict,
  { activity: { runId, queuedRunIds } }: Snapshot,
): string | undefined {
  if (verdict.is !== "running" || !verdict.awaitsRun || !runId || queuedRunIds.includes(runId)) return undefined;
  return thread.turns.some(({ runs }) => runs.has(runId)) ? undefined : runId;
}

function hasHeld(turn: Turn, patienceMs: number, now: number): boolean {
  return now - (turn.waitingSince ??= now) >= patienceMs;
}
