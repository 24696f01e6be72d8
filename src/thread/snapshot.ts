/** What a snapshot does to a thread: it makes up for missed events, and ends the turns that are over. No I/O. */
import type { TurnEvent } from "../turn/events.ts";
import { isAcpKey } from "../gateway/sessions/keys.ts";
import { type Activity, isHidden } from "../gateway/turns/history.ts";
import { isReportRun } from "../gateway/turns/rows.ts";
import { hasPrompt, isLastTurn, isQuiet, type StoredTurn } from "../gateway/turns/stored_turns.ts";
import { onRequest } from "./events.ts";
import { reconnected } from "./link.ts";
import { openForeignTurn, reachedAt, turnsNotReached } from "./live.ts";
import { promptAfter } from "./prompt.ts";
import { reconcile } from "./reconcile.ts";
import { beginNextMessage, isOwnStream, readRows, subagentFinished } from "./reading.ts";
import {
  adoptRun,
  awaitsReport,
  disownRuns,
  type Draft,
  endTurn,
  enter,
  hasSubagentAtWork,
  isUnsent,
  JOINED,
  type Live,
  notify,
  POLL_MS,
  QUIET_CHECK_MS,
  show,
  showStart,
  type Snapshot,
  type SnapshotRequest,
  type ThreadState,
  type Turn,
} from "./state.ts";
import { type Verdict, verdictOf } from "./verdict.ts";

const NO_REPORT = "The gateway does not pass a subagent's outcome on in this thread. Ask the agent to fetch that.";

const REMEMBERED_TURNS = 16;

const sentTurns = ({ turns }: ThreadState) => turns.filter((turn) => !isUnsent(turn) && turn.phase !== "sending");

export function snapshotRequestOf(thread: ThreadState): SnapshotRequest {
  const { live } = thread;
  const turns = sentTurns(thread);
  const [first, second] = turns;
  const isAlone = first?.phase === "running" && !second && (!live || live.reached);
  return {
    from: startOfReading(live, turns),
    isLive: live !== undefined,
    afterGap: live?.hadGap || turns.some(({ phase }) => phase === "catching_up"),
    unlessStreaming: isAlone && first.runs.isStreaming ? first.runs.liveIds : [],
    subagents: turns.flatMap(({ reading }) => reading.subagents),
  };
}

/** The order in which turns were opened here need not be the one in which they were stored. */
function startOfReading(live: Live | undefined, turns: Turn[]): SnapshotRequest["from"] {
  if (live?.reached && !live.reached.id) return "start";
  const needed = live ? [live.reached, ...turns.filter(({ prompt }) => prompt.is === "stored")] : turns.slice(0, 1);
  const promptIds = needed.flatMap((each) => each?.id ?? []);
  return promptIds.length > 0 ? { promptIds } : "last_turn";
}

export function onSnapshot(draft: Draft, read: Snapshot): void {
  const { thread, effects, now } = draft;
  const { live } = thread;
  reconnected(draft);
  const open = sentTurns(thread).map((turn) => ({ id: turn.id, at: turn.beganAt, progress: "queued" as const, turn }));
  const pairs = reconcile(open, read);
  const snapshot = {
    ...read,
    activity: withTrueRun(thread, read),
    turns: pairs.flatMap(({ stored }) => stored ?? []),
  };
  const unseen = new Set(live?.isStarted ? turnsNotReached(live, snapshot) : []);
  const isKnown = (id: string) => live?.endedIds.includes(id) || thread.turns.some((turn) => turn.id === id);
  if (live?.isStarted) live.reached ??= reachedAt(snapshot.turns.at(-1));
  // What follows a turn whose run is going waits for its end.
  let isBlocked = false;
  for (const { id, shown, stored } of pairs) {
    const isNew = stored && unseen.has(stored) && !isBlocked;
    const turn = shown?.turn ?? (isNew && !isKnown(id) ? openForeignTurn(draft, stored) : undefined);
    if (live && isNew) live.reached = reachedAt(stored);
    if (turn && review(draft, turn, stored, snapshot) && stored) isBlocked = true;
  }
  if (live?.isStarted) {
    const hasReadAll = !isBlocked && !thread.turns.some(({ runs }) => runs.isStreaming);
    // The rows of a turn that has just ended may yet be on their way.
    const endedIds = hasReadAll ? live.endedIds.slice(-REMEMBERED_TURNS) : live.endedIds;
    Object.assign(live, { dueAt: Infinity, lastSnapshotAt: now, hadGap: false, endedIds });
    live.wasIdle = !snapshot.activity.busy && !snapshot.activity.interrupted &&
      snapshot.activity.queuedRunIds.length === 0;
  }
  if (!snapshot.requests) return;
  effects.push({ type: "withdraw_all_but", ids: snapshot.requests.map(({ id }) => id) });
  // Gateway 2026.6.11 names no run, and goes on listing the approvals of one that was aborted.
  const latestAt = snapshot.turns.findLast(({ prompt }) => prompt)?.at ?? 0;
  for (const request of snapshot.requests) {
    const { runId, sessionKey, createdAtMs = Infinity } = request;
    const isStale = !runId && sessionKey === thread.place.keyInEvents && createdAtMs < latestAt;
    if (!isStale) onRequest(draft, request, { isListed: true });
  }
}

/** A run that is hidden is named by its own events, and by what it asks. */
function withTrueRun({ unknownRunId, held, place }: ThreadState, { activity, requests }: Snapshot): Activity {
  const hasEnded = held.some((event) => event.type === "signal" && event.signal.is === "ending");
  const runId = unknownRunId ?? requests?.findLast(({ sessionKey }) => sessionKey === place.keyInEvents)?.runId;
  return isHidden(activity) && runId && !hasEnded ? { ...activity, runId } : activity;
}

/** Brings one turn up to date. Says whether it holds back the turns after it. */
function review(draft: Draft, turn: Turn, stored: StoredTurn | undefined, snapshot: Snapshot): boolean {
  const { busy, runId = "" } = snapshot.activity;
  disownRuns(turn, (runId) => snapshot.turns.some(({ id, prompt }) => prompt && id === runId));
  if (stored) turn.prompt = promptAfter(turn.prompt, { type: "stored" });
  if (stored && draft.thread.live) turn.isOvertaken = !isLastTurn(stored, snapshot.turns);
  // A report that follows a later turn is a turn of its own.
  const hasRowOf = (runId: string) =>
    stored?.rows.some((row) => row.role === "assistant" && row.__openclaw?.runId === runId);
  if (turn.isOvertaken && turn.phase !== "cancelling" && turn.reading.rowsNameRuns) {
    disownRuns(turn, (runId) => isReportRun(runId) && turn.runs.isLive(runId) && !hasRowOf(runId));
  }
  const isInStep = turn.phase === "running" && (turn.runs.isLive(runId) || (turn.runs.isStreaming && busy));
  if (stored && !isInStep) catchUp(draft, turn, stored, snapshot);
  if (!stored && turn.rowCount > 0 && turn.phase === "catching_up") dropHeldWork(draft.thread, turn);
  // The calls that a restart cut off get no results.
  if (snapshot.activity.interrupted) beginNextMessage(turn.reading);
  const verdict = verdictOf(turn, snapshot, draft.thread.place.key, draft.now);
  if (turn.phase === "cancelling") goOnCancelling(draft, turn, verdict, snapshot);
  else follow(draft, turn, verdict, snapshot);
  return verdict.is === "running" && (verdict.isStreaming === true || verdict.awaits === "run");
}

/** A rewind has taken the turn's rows, so nothing can fill the gap before the events that wait. */
function dropHeldWork(thread: ThreadState, { runs }: Turn): void {
  thread.held = thread.held.filter((event) =>
    event.type !== "signal" || !runs.has(event.runId) || ["ending", "lifecycle"].includes(event.signal.is)
  );
}

/** Shows a turn's rows, and the outcome of each of its subagents that has ended. */
export function catchUp(draft: Draft, turn: Turn, stored: StoredTurn, { subagents, turns }: Snapshot): void {
  const { thread } = draft;
  const { rows, trigger } = stored;
  turn.isMuted = isQuiet(stored);
  if (turn.isMuted) return;
  if (trigger === "prompt" && turn.unshownStart) showStart(draft, turn);
  if (stored.prompt && !turn.unshownStart) show(draft, turn, [{ type: "prompt_stored" }]);
  // A turn that was loaded while the gateway was away did not know its release.
  turn.reading.keepsIndentation = thread.place.dialect?.keepsIndentation ?? true;
  // An answer that was streamed whole is not compared with its row, which the gateway has cleaned in another way.
  const wasStreamed = turn.runs.ending && !turn.missedEvents && turn.reading.inexactText === undefined &&
    turn.reading.subagents.length === 0;
  const isAnswer = (event: TurnEvent) => event.type === "text_delta" && event.channel === "answer";
  show(draft, turn, readRows(turn.reading, rows).filter((event) => !(wasStreamed && isAnswer(event))));
  // The last turn may not know its run yet.
  const mayBeOwn = (runId: string) =>
    turn.runs.has(runId) || (isLastTurn(stored, turns) && !thread.turns.some(({ runs }) => runs.has(runId)));
  const texts = thread.held.filter((event) => event.type === "signal")
    .filter(({ runId, signal }) => (signal.is === "text" || signal.is === "joined_text") && mayBeOwn(runId));
  // The joined stream lacks a message's indentation, and an event of it may wait here ahead of the run's own.
  turn.reading.hasOwnStream ||= texts.some(({ signal }) => isOwnStream(signal));
  if (rows.length !== turn.rowCount) {
    // Text that came before these rows can no longer be placed. It is cumulative, so what comes next has it too.
    thread.held = [...new Set(thread.held).difference(new Set(texts))];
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
  if (verdict.is === "joined") return endTurn(draft, turn, JOINED);
  if (verdict.is === "ended" && hasHeld(turn, verdict.patienceMs, now)) {
    return endTurn(draft, turn, { ending: verdict.ending, isFinal: true });
  }
  enter(turn, "running", now + (verdict.is === "running" && verdict.isStreaming ? QUIET_CHECK_MS : POLL_MS));
  if (verdict.is === "ended") return;
  if (verdict.notice) notify(draft, turn, verdict.notice);
  Object.assign(turn, { awaits: verdict.awaits, waitingSince: undefined });
  const runId = awaitedRun(draft, turn, verdict, snapshot);
  if (runId) adoptRun(draft, turn, runId);
}

function goOnCancelling(draft: Draft, turn: Turn, verdict: Verdict, snapshot: Snapshot): void {
  // Where the snapshot was under way when the cancel came, the first abort is still to be sent.
  const unsent = turn.unwantedRuns;
  const { activity, turns } = snapshot;
  const isQueued = activity.queuedRunIds.includes(turn.prompt.runId);
  const isDelegating = hasSubagentAtWork(turn, snapshot);
  const isStreaming = verdict.is === "running" && verdict.isStreaming;
  const runId = isStreaming
    ? activity.runId
    : isQueued
    ? turn.prompt.runId
    : awaitedRun(draft, turn, verdict, snapshot);
  const awaitsRun = verdict.is === "running" && verdict.awaits === "run" &&
    turns.some((each) => hasPrompt(each, turn.id));
  // A subagent that ended before the cancel is still answered, in a run of its own.
  const mayYetRun = awaitsRun || awaitsReport(turn, snapshot);
  // The grace is for a run that will not stop. One that is being resumed, dequeued or hidden cannot be named yet.
  const isUnnamed = (isQueued && activity.isStarting) || (awaitsRun && isHidden(activity));
  if (isUnnamed || (verdict.is === "running" && verdict.notice)) turn.waitingSince = undefined;
  if (!unsent && (!runId && !isDelegating && !mayYetRun || hasHeld(turn, draft.thread.graceMs, draft.now))) {
    return endTurn(draft, turn, { ending: { type: "turn_cancelled" }, isFinal: true });
  }
  // While a steer waits, only the resumed run's own events name it.
  turn.awaits = awaitsRun && !runId ? "run" : undefined;
  turn.unwantedRuns = runId ? [...new Set(unsent).add(runId)] : unsent ?? (isDelegating ? [] : undefined);
  turn.dueAt = draft.now + (turn.unwantedRuns ? 0 : POLL_MS / 2);
}

/** The session's active run, if the turn awaits one and it can be no one else's. Otherwise its events have to name it. */
function awaitedRun(
  { thread }: Draft,
  turn: Turn,
  verdict: Verdict,
  { activity, turns }: Snapshot,
): string | undefined {
  const { runId, queuedRunIds, listsQueue, isStarting } = activity;
  if (verdict.is !== "running" || verdict.awaits !== "run" || !runId || queuedRunIds.includes(runId)) return undefined;
  if (thread.turns.some(({ runs }) => runs.has(runId))) return undefined;
  // A run that has not begun may yet store a prompt of its own. So may one that waits, where no queue is listed.
  if (listsQueue && !isStarting) return runId;
  const isResumed = turns.findLast(({ id }) => id === turn.id)?.rows.at(-1)?.role === "user";
  // A prompt that was queued is stored only once its run has begun.
  const wasQueued = turn.runs.isEmpty && !isStarting;
  return wasQueued || isResumed || isReportRun(runId) ? runId : undefined;
}

function hasHeld(turn: Turn, patienceMs: number, now: number): boolean {
  return now - (turn.waitingSince ??= now) >= patienceMs;
}
