/** Loading is catching up from nothing: the ledger's turns and the gateway's take the way of live ones. No I/O. */
import { type Ending, isEnding, type TurnEvent } from "../turn/events.ts";
import { FORGOTTEN } from "../gateway/sessions/row.ts";
import { startOf } from "../gateway/turns/authors.ts";
import { completedBy } from "../gateway/turns/endings.ts";
import { endingOfRows, isOmitted } from "../gateway/turns/rows.ts";
import type { StoredTurn } from "../gateway/turns/stored_turns.ts";
import { reachedAt } from "./live.ts";
import { promptAfter } from "./prompt.ts";
import { asShown, datesOf, isCommand, type Pair, reconcile, type Shown } from "./reconcile.ts";
import { catchUp } from "./snapshot.ts";
import {
  awaitsReport,
  type Draft,
  endTurn,
  hasSubagentAtWork,
  type Input,
  openTurn,
  type RecordedTurn,
  show,
  type Snapshot,
  type Turn,
} from "./state.ts";
import { verdictOf } from "./verdict.ts";

type Load = Extract<Input, { type: "load" }>;
type PastTurn = Pair<RecordedTurn & Shown>;

const OFFLINE =
  "The gateway cannot be reached, so this is the thread as it is stored here. Reopen it later for the rest.";
const START_IS_GONE = "The start of this thread is missing: neither the ledger nor the gateway can give it.";
const PARTLY_FORGOTTEN = "The gateway no longer has the start of this thread, so the model knows only the later turns.";

export function onLoad(draft: Draft, load: Load): void {
  const { recorded, snapshot } = load;
  // Rows that begin in the midst of a turn would be shown as one more.
  const { lacksStart = false } = snapshot ?? {};
  const turns = snapshot?.turns.filter(({ id }) => id || !lacksStart) ?? [];
  const known = recorded.map((turn) => ({
    ...asShown(turn),
    ...mayBeQueued(turn, load) && { progress: "queued" as const },
  }));
  const past = reconcile(known, { turns, lacksStart });
  const isQueued = ({ shown, stored }: PastTurn) => !stored && shown!.progress === "queued";
  const dates = datesOf(past, draft.now);
  const ofRuns = past.filter((each) => !isQueued(each) && each.stored?.trigger !== "post");
  // A prompt that was never sent may follow the turn that is running.
  const latest = [ofRuns.findLast(({ stored }) => stored), ofRuns.at(-1), ...past.filter(isQueued)];
  for (const [index, each] of past.entries()) {
    const { id, shown, stored } = each;
    const [events, endingEdits] = splitAtLastEdits(recordedEventsToShow(each));
    const recordedCalls = [...new Set([...endingEdits, ...resultsOnlyKnownHere(each)])];
    const start = events.find(({ type }) => type === "turn_started") ?? startOf(stored);
    const seenEnding = shown?.events.find(isEnding);
    const turn = openTurn(draft, {
      turnId: id,
      origin: "author" in start ? "foreign" : "reloaded",
      at: dates[index]!,
      isOnGateway: stored !== undefined,
      // Storing again what a limit has pushed out would only push something else out.
      needsRecord: load.isComplete && !seenEnding,
      recordedCalls,
    });
    if (stored && stored.trigger !== "prompt") turn.unshownStart = start;
    show(draft, turn, turn.unshownStart ? events : [start, ...events]);
    if (stored && !(stored.rows.some(isOmitted) && seenEnding)) catchUp(draft, turn, stored, snapshot!);
    show(draft, turn, recordedCalls);
    // An earlier turn can be waiting only for its subagents.
    turn.isOvertaken = !latest.includes(each);
    const mayGoOn = !turn.isOvertaken || (snapshot && hasSubagentAtWork(turn, snapshot));
    if (mayGoOn && isAlive(draft, turn, seenEnding, snapshot)) {
      if (stored) turn.prompt = promptAfter(turn.prompt, { type: "stored" });
      // The load's own notice tells of this outage.
      if (!snapshot) draft.thread.link = { is: "down", since: draft.now, isTold: true };
    } else {
      const ending = seenEnding ?? (stored && endingOf(stored));
      endTurn(draft, turn, { ending: ending ?? { type: "turn_cancelled" }, isFinal: ending !== undefined });
    }
  }
  const text = noticeOf(load, past);
  if (text) draft.effects.push({ type: "notice", text });
  const { live } = draft.thread;
  if (!live) return;
  // The ledger may lack a turn from elsewhere at any place, not only at its end.
  live.reached = reachedAt(snapshot ? turns.at(-1) : load.isComplete ? undefined : recorded[0]);
  // A turn that is not stored yet, or was read from the ledger alone, may turn up behind that one.
  live.endedIds = past.flatMap(({ id, stored }) => stored ? [] : id);
}

const endingOf = ({ rows, trigger }: StoredTurn) =>
  endingOfRows(rows) ?? (trigger === "post" ? completedBy("stop") : undefined);

/** A prompt that waits behind another's run has no row yet, and not every release lists it. */
function mayBeQueued(turn: RecordedTurn, { recorded, snapshot }: Load): boolean {
  if (!snapshot || turn.events.some(isEnding)) return false;
  const { busy, queuedRunIds, listsQueue } = snapshot.activity;
  return listsQueue ? queuedRunIds.includes(turn.id) : busy && turn === recorded.at(-1);
}

function isAlive({ thread, now }: Draft, turn: Turn, seenEnding: Ending | undefined, snapshot?: Snapshot): boolean {
  if (!snapshot) return !seenEnding;
  const verdict = verdictOf(turn, snapshot, thread.place.key, now);
  // The ledger may have it as cancelled, where the cancel never reached the gateway.
  if (verdict.is === "running") return !seenEnding || verdict.isStreaming === true;
  return !seenEnding && awaitsReport(turn, snapshot);
}

/**
 * Of a turn that completed, the gateway has everything and in the truer order, so the ledger gives only the prompt, as
 * the editor sent it. Of a turn that was cut short, the ledger may have words that the gateway lost.
 */
function recordedEventsToShow({ shown, stored }: PastTurn): TurnEvent[] {
  const events = shown?.events ?? [];
  const lostItsStart = events[0]?.type !== "turn_started";
  const completed = stored && endingOfRows(stored.rows) && !stored.rows.some(isOmitted) && shown && hasCompleted(shown);
  if (stored && (lostItsStart || completed)) return events.filter(({ type }) => type === "turn_started");
  return events.filter((event) => !isEnding(event));
}

/** A lent edit or command may have done its work, though the gateway has lost its result or had given it up. */
function resultsOnlyKnownHere({ shown, stored }: PastTurn): TurnEvent[] {
  if (!shown || !stored || !hasCompleted(shown)) return [];
  const known = new Set(stored.rows.flatMap((row) => row.role === "toolResult" && !row.isError ? row.toolCallId : []));
  return shown.events.filter((event) =>
    event.type === "tool_finished" && (event.outcome.change || event.outcome.exit) && !known.has(event.id)
  );
}

const hasCompleted = ({ events }: RecordedTurn) => events.some(({ type }) => type === "turn_completed");

function splitAtLastEdits(events: TurnEvent[]): [TurnEvent[], TurnEvent[]] {
  const edits = new Set(events.flatMap((each) => each.type === "tool_finished" && each.outcome.change ? each.id : []));
  const at = events.findLastIndex((each) => !("id" in each && edits.has(each.id))) + 1;
  return [events.slice(0, at), events.slice(at)];
}

function noticeOf({ snapshot, isComplete }: Load, past: PastTurn[]): string | undefined {
  if (!snapshot) return OFFLINE;
  const firstKept = past.findIndex(({ stored }) => stored);
  const onlyRecorded = firstKept < 0 ? past : past.slice(0, firstKept);
  if (snapshot.lacksStart) return isComplete && onlyRecorded.length > 0 ? undefined : START_IS_GONE;
  const firstRow = past[firstKept]?.stored?.rows[0];
  // The reset is shown in its place, and says as much.
  if (firstRow?.role === "system" && firstRow.__openclaw.kind === "reset") return undefined;
  if (onlyRecorded.some(({ shown }) => wasAnsweredByModel(shown!))) return firstKept < 0 ? FORGOTTEN : PARTLY_FORGOTTEN;
  return !isComplete && firstKept < 0 ? START_IS_GONE : undefined;
}

/** The gateway keeps no row of some commands, nor of a run that was stopped early. */
export function wasAnsweredByModel(turn: RecordedTurn): boolean {
  return !isCommand(turn.events[0]) && hasCompleted(turn);
}
