/** What the gateway's events do to a thread. No I/O. */
import type { Ending } from "../turn/events.ts";
import { continuationOf } from "../turn/text.ts";
import { isAcpKey } from "../gateway/sessions/keys.ts";
import { whereItRuns } from "../gateway/tools/gateway_disk.ts";
import type { UserRequest } from "../gateway/turns/approvals.ts";
import { promptIdOf, refusesAcpKey, type Row } from "../gateway/turns/rows.ts";
import type { RunSignal, SessionSignal } from "../gateway/turns/signals.ts";
import { scheduleSnapshot } from "./live.ts";
import { promptAfter } from "./prompt.ts";
import {
  beginsMessage,
  endRun,
  enterRun,
  isInexact,
  isOwnStream,
  message,
  onlyAppends,
  openCalls,
  readAnnounced,
  readClosingText,
  type Reading,
  readSignal,
  readSteer,
  readWordsBefore,
  shownId,
  type Signal,
  subagentFinished,
} from "./reading.ts";
import {
  adoptRun,
  catchUpNow,
  disownRuns,
  type Draft,
  endTurn,
  enter,
  type GatewayEvent,
  isReportFor,
  isUnsent,
  JOINED,
  notify,
  QUIET_CHECK_MS,
  show,
  type Turn,
} from "./state.ts";

/** Gateway 2026.6.11 fails a session that existed before its first turn until it has been left alone this long. */
const CONFLICT_REST_MS = 46_000;

export function onGatewayEvent(draft: Draft, event: GatewayEvent): void {
  if (event.type === "request_settled") draft.effects.push({ type: "withdraw", id: event.id });
  else if (event.type === "request") onRequest(draft, event.request);
  else if (event.type === "session") onSessionSignal(draft, event.signal);
  else onSignal(draft, event);
}

const followedTurns = ({ thread }: Draft) =>
  thread.turns.filter((turn) => !isUnsent(turn) && turn.phase !== "cancelling");

/** The turn that a live run belongs to. `mayBeAwaited` is false for what any run sends, even a command's. */
function turnOfRun(draft: Draft, runId: string, mayBeAwaited: boolean): Turn | undefined {
  const known = draft.thread.turns.find(({ runs }) => runs.has(runId));
  if (known) return known.runs.isLive(runId) && followedTurns(draft).includes(known) ? known : undefined;
  const turn = followedTurns(draft).find((each) => isReportFor(each, runId) || (mayBeAwaited && each.awaits === "run"));
  if (turn) adoptRun(draft, turn, runId);
  return turn;
}

function onSessionSignal(draft: Draft, signal: SessionSignal): void {
  if ((signal.is === "changed" || signal.is === "rewound") && draft.thread.live) {
    draft.effects.push({ type: "session_changed", wasRewound: signal.is === "rewound" });
  }
  if (signal.is === "steer") {
    const turn = turnOfRun(draft, signal.runId, true);
    if (turn?.phase !== "running") return scheduleSnapshot(draft);
    // The end of the message before it may be in the rows alone.
    if (turn.missedEvents) return catchUpNow(draft, turn);
    show(draft, turn, readSteer(turn.reading, signal.row));
    const steer = followedTurns(draft).find(({ id }) => id === promptIdOf(signal.row));
    if (steer) endTurn(draft, steer, JOINED);
    return;
  }
  if (signal.is === "row") onRow(draft, signal);
  else scheduleSnapshot(draft);
}

function onRow(draft: Draft, { id, of, message }: SessionSignal & { is: "row" }): void {
  if (of === "prompt") onPromptRow(draft, id);
  const turn = followedTurns(draft).find(({ runs }) => runs.has(id ?? ""));
  if (!turn) return scheduleSnapshot(draft, { isOfRun: id !== undefined });
  turn.checkedAt = undefined;
  if (message) readAnnounced(turn.reading, message);
  if (of === "prompt") show(draft, turn, [{ type: "prompt_stored" }]);
  if (turn.phase !== "running") return;
  // The answer to a steer could not be told from the rest of this one, of which nothing has been read.
  if (of === "answer" && turn.missedEvents && !turn.reading.current) return catchUpNow(draft, turn);
  // A prompt that was queued is stored as its run begins, under an id that nobody has been told.
  if (turn.runs.isEmpty) turn.dueAt = draft.now;
}

/** Another prompt was stored, so what streams next may answer that: as a steer, or in a run that a turn awaits. */
function onPromptRow(draft: Draft, promptId = ""): void {
  for (const turn of draft.thread.turns.filter(({ prompt }) => prompt.runId !== promptId)) {
    const isAtWork = turn.runs.isStreaming || turn.awaits === "run" || turn.runs.has(promptId);
    if (turn.phase === "running" && isAtWork) catchUpNow(draft, turn);
    if (turn.awaits === "run") Object.assign(turn, { awaits: undefined, dueAt: draft.now });
    disownRuns(turn, (runId) => runId === promptId);
  }
}

function onSignal(draft: Draft, { runId, signal, isElsewhere }: GatewayEvent & { type: "signal" }): void {
  for (const parent of followedTurns(draft)) {
    const subagent = parent.reading.subagents.find((each) => each.runId === runId);
    if (!subagent) continue;
    if (signal.is === "ending") show(draft, parent, [subagentFinished(subagent, signal.ending, signal.text)]);
    else if (signal.is === "text" && signal.channel === "answer") {
      show(draft, parent, [{ type: "tool_progress", id: subagent.toolId, offset: 0, text: signal.text }]);
    }
    return;
  }
  // A subagent's events may outlast its parent's turn, and are no sign of the run that another turn awaits.
  const isWork = signal.is !== "ending" && signal.is !== "lifecycle" && !isElsewhere;
  const isUnclaimed = isWork && !draft.thread.turns.some(({ runs }) => runs.has(runId));
  const cancelled = draft.thread.turns.find((each) =>
    each.phase === "cancelling" && (isReportFor(each, runId) || (isUnclaimed && each.awaits === "run"))
  );
  if (cancelled && !cancelled.runs.has(runId)) {
    const unwantedRuns = [...cancelled.unwantedRuns ?? [], runId];
    return void Object.assign(cancelled, { runs: cancelled.runs.adopted(runId), unwantedRuns, dueAt: draft.now });
  }
  const turn = turnOfRun(draft, runId, isWork);
  noteUnknownRun(draft, runId, signal);
  if (isOwnStream(signal)) draft.thread.ownStreamRunId = runId;
  if (!turn) return signal.is === "lifecycle" ? undefined : scheduleSnapshot(draft, { isOfRun: true });
  if (signal.is === "ending") return onEnding(draft, turn, runId, signal);
  turn.runs = turn.runs.active(runId, { isFollowed: turn.phase === "running" && !turn.isMuted });
  if (turn.isMuted) return;
  turn.reading.rowsNameRuns ||= draft.thread.place.dialect?.namesRunsInRows;
  enterRun(turn.reading, runId);
  turn.reading.hasOwnStream ||= draft.thread.ownStreamRunId === runId;
  // Until the rows have been read, it is not known where in the turn this belongs.
  if (turn.phase === "catching_up" && signal.is !== "lifecycle") return;
  if (turn.phase === "running") turn.dueAt = draft.now + QUIET_CHECK_MS;
  const isInDoubt = mayAnswerSteer(draft, turn, signal) || mayFollowMissedResult(turn, signal);
  if (isInDoubt && turn.phase === "running" && turn.checkedAt !== positionOf(turn.reading)) {
    turn.checkedAt = positionOf(turn.reading);
    catchUpNow(draft, turn);
  } else if (signal.is === "tool_start" && lacksWordsBefore(draft, turn, signal)) {
    draft.effects.push(draft.thread.call = { type: "read_words", turnId: turn.id, signal });
  } else show(draft, turn, readSignal(turn.reading, signal));
}

function noteUnknownRun({ thread }: Draft, runId: string, signal: RunSignal): void {
  const isKnown = thread.turns.some(({ runs, reading }) =>
    runs.has(runId) || reading.subagents.some((subagent) => subagent.runId === runId)
  );
  const hasEnded = signal.is === "ending" || (signal.is === "lifecycle" && signal.stopReason !== undefined);
  if (!isKnown && !hasEnded) thread.unknownRunId = runId;
  else if (thread.unknownRunId === runId) thread.unknownRunId = undefined;
}

const positionOf = ({ step, boundaries, current }: Reading) => `${step} ${boundaries} ${current.length}`;

/** A result is stored some time after its event, so catching up in between finds its call still open. */
function mayFollowMissedResult({ reading, missedEvents }: Turn, signal: RunSignal): boolean {
  if (!missedEvents || reading.step === reading.boundaries) return false;
  if (signal.is === "tool_start") return !signal.parentId && !reading.calls.has(signal.id);
  return signal.is === "text" || signal.is === "joined_text";
}

/** A busy gateway streams the answer to a steer before it tells of the steer. The rows have both in order. */
function mayAnswerSteer(draft: Draft, turn: Turn, signal: RunSignal): boolean {
  const { reading } = turn;
  if (!draft.thread.place.dialect?.steersSends) return false;
  const hasOwnSteer = () =>
    followedTurns(draft).some((other) => other !== turn && other.origin === "own" && !other.runs.hasReachedModel);
  if (signal.is === "tool_start") return beginsMessage(reading, signal) && hasOwnSteer();
  if (signal.is !== "text" || signal.rewritten) return false;
  return reading.current ? beginsAnotherMessage(reading, signal) : hasOwnSteer();
}

function beginsAnotherMessage(reading: Reading, signal: Signal<"text">): boolean {
  const { current, itemId } = reading;
  const { channel, text } = signal;
  if (channel === "thought" || (itemId && signal.itemId && itemId !== signal.itemId)) return true;
  if (onlyAppends(reading, signal)) return false;
  return text.length < current.length || continuationOf(current, text) === undefined;
}

function lacksWordsBefore({ thread }: Draft, { reading, missedEvents }: Turn, call: Signal<"tool_start">): boolean {
  const isStreamWhole = !missedEvents && !isInexact(reading) && thread.place.dialect?.streamsThinking;
  return !isStreamWhole && beginsMessage(reading, call);
}

export function onWords(draft: Draft, turn: Turn, call: Signal<"tool_start">, rows: readonly Row[]): void {
  // Without the rows, a turn that has lost its connection is better caught up as a whole.
  if (turn.phase === "catching_up") return;
  show(draft, turn, readWordsBefore(turn.reading, call.id, rows));
  show(draft, turn, readSignal(turn.reading, call));
}

function onEnding(draft: Draft, turn: Turn, runId: string, { ending, text }: Signal<"ending">): void {
  const { reading } = turn;
  if (retries(draft, turn, ending, text)) return;
  // After a gap, and until the rows have been read, this may be all that is heard of a whole run.
  const mayHaveRun = turn.phase === "catching_up" && turn.prompt.isCommand === false;
  const isCommandReply = !turn.runs.hasReachedModel && text !== "" && turn.prompt.is !== "stored" && !mayHaveRun;
  const closing = isCommandReply ? message("answer", { step: 0 }, text.trim()) : readClosingText(reading, text);
  const isStreamWhole = closing !== undefined && (isCommandReply || (!turn.missedEvents && !isInexact(reading)));
  if (isStreamWhole) show(draft, turn, closing);
  const reported = endRun(reading, ending);
  turn.runs = turn.runs.ended(runId, reported, text);
  // Only the rows have thinking that was not streamed, and the model's own words for an error.
  const rowsHaveMore = reported.type === "turn_failed" || !draft.thread.place.dialect?.streamsThinking;
  if (isCommandReply || (isStreamWhole && !rowsHaveMore && reading.subagents.length === 0)) {
    return endTurn(draft, turn, { ending: reported, isFinal: true });
  }
  if (!isStreamWhole) reading.inexactText ??= "";
  if (turn.phase === "running") turn.dueAt = draft.now;
}

/** Takes the prompt back, if its run ended with words that a second try can cure. */
function retries(draft: Draft, turn: Turn, ending: Ending, text: string): boolean {
  if (turn.origin !== "own" || turn.prompt.runId !== turn.id) return false;
  const words = ending.type === "turn_failed" ? ending.message : text;
  const hasConflict = !turn.runs.hasReachedModel && words.includes("session initialization conflicted");
  const leavesAcpKey = isAcpKey(draft.thread.place.key) && refusesAcpKey(words);
  if (!hasConflict && !leavesAcpKey) return false;
  if (hasConflict) notify(draft, turn, "This gateway release needs 45 s to recover this session. Waiting…");
  turn.prompt = promptAfter(turn.prompt, { type: "refused", leavesAcpKey });
  turn.runs = turn.runs.ended(turn.id, ending).sent(turn.prompt.runId);
  enter(turn, "queued", draft.now + (hasConflict ? CONFLICT_REST_MS : 0));
  return true;
}

/** Puts a request to the user of the turn that it belongs to, tied to the tool call that it is about. */
export function onRequest(draft: Draft, request: UserRequest, { isListed = false } = {}): void {
  const turns = followedTurns(draft);
  const parent = turns.find(({ reading }) => reading.subagents.some((each) => each.sessionKey === request.sessionKey));
  // Gateway 2026.6.11 names neither run nor call, so there an open call of the same session has to stand for both.
  const isHere = request.sessionKey === draft.thread.place.keyInEvents;
  const isOfSession = request.is === "approval" && request.sessionApprovalKind !== undefined;
  const hasOpenCall = ({ reading, phase, isMuted }: Turn) =>
    phase === "running" && (isMuted || openCalls(reading).length > 0);
  const turn = parent ?? (request.runId ? turnOfRun(draft, request.runId, isHere) : isHere && turns.find(hasOpenCall));
  if (!turn) return isHere && !isListed ? scheduleSnapshot(draft) : undefined;
  // The device that began a run is told of the same approval again, with its run and its call.
  if (isOfSession && turn.origin === "own") return;
  if (request.is === "approval") {
    const { toolCallId, command } = request;
    const named = toolCallId && shownId(turn.reading, toolCallId);
    const calls = parent ? [] : openCalls(turn.reading);
    const match = calls.find(([id, call]) => named ? id === named : command && call.command?.line === command);
    request = { ...request, toolCallId: match?.[0] };
  }
  draft.effects.push({ type: "ask", turnId: turn.id, request: whereItRuns(request, draft.thread.place.roots) });
}
