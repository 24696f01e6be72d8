/** An open thread's state, what it can be told, and what it can ask for. `step.ts` has the rules. */
import type { Failure } from "../common/errors.ts";
import type { Ending, TurnEvent } from "../turn/events.ts";
import type { Dialect } from "../gateway/dialect.ts";
import type { SubagentRef } from "../gateway/tools/results.ts";
import type { UserRequest } from "../gateway/turns/approvals.ts";
import type { Activity } from "../gateway/turns/history.ts";
import { isReportRun, type Row } from "../gateway/turns/rows.ts";
import { isFirstReport, type StoredTurn } from "../gateway/turns/stored_turns.ts";
import type { RunSignal, SessionSignal } from "../gateway/turns/signals.ts";
import type { SubagentState } from "../gateway/turns/subagents.ts";
import type { PromptState } from "./prompt.ts";
import { newReading, type Reading, type Roots, type Signal } from "./reading.ts";
import { Runs } from "./run.ts";

/** `own` began with a prompt here, `reloaded` may have, before the thread was loaded, and `foreign` did not. */
export type Origin = "own" | "reloaded" | "foreign";

/** docs/development.md draws these. A turn that has ended leaves the thread. */
export type Phase = "queued" | "preparing" | "sending" | "running" | "catching_up" | "cancelling";

/** A `draining` gateway refuses calls, while its runs go on and their events come. */
export type Link = { is: "up" } | { is: "draining"; since: number } | { is: "down"; since: number; isTold: boolean };

export interface Turn {
  readonly id: string;
  origin: Origin;
  phase: Phase;
  /** When its phase next calls for something: another try, or a snapshot. */
  dueAt: number;
  beganAt: number;
  prompt: PromptState;
  runs: Runs;
  /** `run`: its prompt is the last and has no answer, so a run that turns up is working on it. */
  awaits?: "run" | "subagents";
  /** In a live thread: a later turn is stored, so a report of its subagents will show as a turn of its own. */
  isOvertaken?: boolean;
  /** It began without a prompt, as a heartbeat does, and has had nothing to say so far. */
  isMuted?: boolean;
  /** It has been out of sight for longer than the grace, and is kept only because the thread is live. */
  isGivenUp?: boolean;
  /** The stream has had a gap, so the stored rows have the last word. */
  missedEvents: boolean;
  /** How many rows it had in the last snapshot. */
  rowCount: number;
  /** Where its stream stood when the rows were last read to find the place of an event. */
  checkedAt?: string;
  reading: Reading;
  /** While cancelling: the runs that the next abort names. */
  unwantedRuns?: readonly string[];
  /** The `turn_started` of a turn that may come to nothing, as a heartbeat does. */
  unshownStart?: TurnEvent;
  /** Since when it has waited in its present phase: for another run, or for a verdict to hold. */
  waitingSince?: number;
  lastNotice?: string;
}

/** Only one of these is under way at a time, and events wait for it, so that its reply has a known place among them. */
export type Call =
  | { type: "send"; turnId: string; runId: string }
  | { type: "abort"; turnId: string; runIds: readonly string[]; subagents: readonly SubagentRef[] }
  | { type: "read_words"; turnId: string; signal: Signal<"tool_start"> }
  | { type: "read_snapshot" } & SnapshotRequest;

export interface SnapshotRequest {
  /** The prompts to read back to, or how much to read without one. */
  from: { promptIds: readonly string[] } | "start" | "last_turn";
  isLive: boolean;
  /** Events were missed: subscribe anew, and list what waits for an answer. */
  afterGap: boolean;
  /** While one of these runs is streaming, its rows are not needed. */
  unlessStreaming: readonly string[];
  subagents: readonly SubagentRef[];
}

/** All that the gateway has on a session at one moment. */
export interface Snapshot {
  activity: Activity;
  turns: readonly StoredTurn[];
  /** Older rows exist that cannot be had. */
  lacksStart: boolean;
  subagents: ReadonlyMap<string, SubagentState>;
  requests?: readonly UserRequest[];
  /** When the gateway's process began, by our own clock. */
  startedAt: number;
  /** How far the gateway's clock is ahead of ours. */
  leadMs: number;
}

/** Where the thread is on the gateway. It can change with each prompt and each connection. */
export interface SessionPlace {
  key: string;
  keyInEvents: string;
  roots: Roots;
  sessionId?: string;
  /** Unknown until the gateway has been reached. */
  dialect?: Dialect;
}

/** A live thread also shows the turns that begin elsewhere. */
export interface Live {
  isStarted: boolean;
  /** The last stored turn that the thread has come to, dated by the gateway's clock. Without an id, there was none. */
  reached?: { id: string | undefined; at: number };
  /** The turns that have ended here since the last snapshot. */
  endedIds: readonly string[];
  /** When the next snapshot is to be taken. */
  dueAt: number;
  lastSnapshotAt: number;
  /** The connection is new. */
  hadGap: boolean;
  /** Nothing was running or queued at the last snapshot. */
  wasIdle?: boolean;
}

export interface ThreadState {
  readonly graceMs: number;
  live?: Live;
  link: Link;
  place: SessionPlace;
  /** Those that have not ended, oldest first. */
  turns: Turn[];
  /** A run that no turn holds has been at work since the last gap, and has not ended. */
  unknownRunId?: string;
  /** The latest run to stream its own text, which it may do before it has a turn. */
  ownStreamRunId?: string;
  call?: Call;
  held: readonly GatewayEvent[];
}

export type GatewayEvent =
  /** `isElsewhere`: its run is in another session, as a subagent's is. */
  | { type: "signal"; runId: string; signal: RunSignal; isElsewhere?: boolean }
  | { type: "session"; signal: SessionSignal }
  | { type: "request"; request: UserRequest }
  | { type: "request_settled"; id: string };

/** A turn as the ledger has it. */
export interface RecordedTurn {
  id: string;
  at: number;
  events: TurnEvent[];
}

/** `retryInMs` is absent for a failure that will not pass, and infinite until there is a connection again. */
export interface Fault {
  failure: Failure;
  retryInMs?: number;
}

export type Input =
  | GatewayEvent
  /** The editor knows of the thread. An `isEmpty` one has no session on the gateway yet, nor a key that others know. */
  | { type: "start"; isEmpty: boolean }
  | { type: "prompt"; turnId: string }
  | { type: "cancel"; turnIds: readonly string[] }
  /** Stops following, and lets the turns run on. */
  | { type: "close" }
  /** Without a snapshot, the gateway is away. */
  | { type: "load"; recorded: readonly RecordedTurn[]; isComplete: boolean; snapshot?: Snapshot; place: SessionPlace }
  | { type: "prepared"; turnId: string; isReady: boolean; isCommand: boolean; place: SessionPlace }
  | { type: "prepare_failed"; turnId: string } & Fault
  | { type: "sent"; answer?: string }
  | { type: "aborted"; stopped: readonly string[] }
  | { type: "words"; rows: readonly Row[] }
  | { type: "snapshot"; snapshot: Snapshot; place: SessionPlace }
  | { type: "call_failed" } & Fault
  | { type: "offline" } & Fault
  | { type: "online" }
  | { type: "tick" };

export interface Outcome {
  ending: Ending;
  /** False where the run may go on unseen, so that the ledger's turn stays open for a later load to complete. */
  isFinal: boolean;
  /** It ended because it was cancelled or left here. */
  isUnwanted?: boolean;
  /** It was a steer, and has become part of the turn that was running. */
  hasJoined?: boolean;
  failure?: Failure;
}

/** What is known to come before a prompt: any run of the session, or a turn that even a command has to wait for. */
export type Ahead = "nothing" | "run" | "turn" | "unknown";

/** A turn that was made earlier, or elsewhere. */
export interface TurnOpening {
  turnId: string;
  origin: Origin;
  /** When it began, by our own clock. */
  at: number;
  isOnGateway: boolean;
  /** The ledger lacks it, or its end, and has room for it. */
  needsRecord: boolean;
  /** The lent edits with which the ledger's copy ends, and results that only it has. Their rows give their place. */
  recordedCalls?: readonly TurnEvent[];
}

/** What the thread's listeners are told. */
export type Output =
  | { type: "open_turn" } & TurnOpening
  | { type: "show"; turnId: string; events: readonly TurnEvent[] }
  | { type: "end_turn"; turnId: string; outcome: Outcome }
  | { type: "give_up"; turnId: string; failure: Failure }
  | { type: "session_changed"; wasRewound: boolean }
  | { type: "notice"; text: string }
  | { type: "ask"; turnId: string; request: UserRequest }
  | { type: "withdraw"; id: string }
  | { type: "withdraw_all_but"; ids: readonly string[] };

export type Effect = Call | Output | { type: "prepare"; turnId: string; ahead: Ahead; leavesAcpKey: boolean };

/** One step in the making: a copy of the thread to change, and the effects so far. */
export interface Draft {
  readonly thread: ThreadState;
  readonly effects: Effect[];
  readonly now: number;
}

/** How often the gateway is asked about a turn: when its events flow, and when they cannot be relied on. */
export const QUIET_CHECK_MS = 15_000;
export const POLL_MS = 1_000;

export const JOINED: Outcome = {
  ending: { type: "turn_completed", reason: "end_turn" },
  isFinal: true,
  hasJoined: true,
};

export function initialState(place: SessionPlace, graceMs: number, isLive = false): ThreadState {
  const live = { isStarted: false, endedIds: [], dueAt: Infinity, lastSnapshotAt: -Infinity, hadGap: true };
  return { place, graceMs, link: { is: "up" }, live: isLive ? live : undefined, turns: [], held: [] };
}

export function openTurn(draft: Draft, opening: TurnOpening): Turn {
  draft.effects.push({ type: "open_turn", ...opening });
  return addTurn(draft, opening.turnId, opening.origin, opening.at);
}

export function addTurn({ thread, now }: Draft, id: string, origin: Origin, beganAt = now): Turn {
  const isOwn = origin === "own";
  const turn: Turn = {
    id,
    origin,
    phase: isOwn ? "queued" : "catching_up",
    dueAt: now,
    beganAt,
    prompt: { runId: id, is: isOwn ? "waiting" : "sent" },
    runs: isOwn ? new Runs().sent(id) : new Runs().adopted(id),
    missedEvents: !isOwn,
    rowCount: 0,
    reading: newReading(thread.place.roots, thread.place.dialect?.keepsIndentation ?? true),
  };
  thread.turns.push(turn);
  return turn;
}

/** A turn that is being cancelled has had its ending, and shows nothing more. */
export function show(draft: Draft, turn: Turn, events: readonly TurnEvent[]): void {
  if (events.length === 0 || turn.phase === "cancelling") return;
  showStart(draft, turn);
  draft.effects.push({ type: "show", turnId: turn.id, events });
}

export function showStart({ effects }: Draft, turn: Turn): void {
  if (turn.unshownStart) effects.push({ type: "show", turnId: turn.id, events: [turn.unshownStart] });
  turn.unshownStart = undefined;
}

/** Says nothing twice in a row. */
export function notify(draft: Draft, turn: Turn, text: string): void {
  if (turn.lastNotice !== text && !turn.unshownStart) show(draft, turn, [{ type: "status", text }]);
  turn.lastNotice = text;
}

export function endTurn({ thread, effects, now }: Draft, turn: Turn, outcome: Outcome): void {
  if (turn.phase !== "cancelling") effects.push({ type: "end_turn", turnId: turn.id, outcome });
  thread.turns = thread.turns.filter((each) => each !== turn);
  if (turn.runs.has(thread.unknownRunId ?? "")) thread.unknownRunId = undefined;
  if (thread.turns.length === 0) thread.link = { is: "up" };
  const { live } = thread;
  if (live?.isStarted) Object.assign(live, { endedIds: [...live.endedIds, turn.id], dueAt: now });
}

/** A run may outlive its turn's failure. A prompt that still waits here cannot, so its failure is final. */
export function fail(draft: Draft, turn: Turn, failure: Failure): void {
  const unsent = isUnsent(turn);
  const ending = { type: "turn_failed", message: failure.message, ...unsent && { unsent } } as const;
  endTurn(draft, turn, { ending, isFinal: unsent, failure });
}

export function enter(turn: Turn, phase: Phase, dueAt: number): void {
  Object.assign(turn, { phase, dueAt });
}

/** Leaves the turn's stream unread until its rows have been read. */
export function catchUpNow({ now }: Draft, turn: Turn): void {
  turn.missedEvents = true;
  enter(turn, "catching_up", now);
}

/** Only a live thread is sent the tool events of a run that it did not begin, so in any other that starts with a gap. */
export function adoptRun({ thread, now }: Draft, turn: Turn, runId: string): void {
  // A report must not show ahead of words that only the rows have.
  if (!thread.live || (turn.missedEvents && isReportRun(runId))) enter(turn, "catching_up", now);
  Object.assign(turn, { runs: turn.runs.adopted(runId), awaits: undefined, missedEvents: true });
}

/** A run that was taken for this turn's is another's, if it has since stored a prompt of its own. */
export function disownRuns(turn: Turn, hasOwnPrompt: (runId: string) => boolean): void {
  const isOfOther = (runId: string) => runId !== turn.id && runId !== turn.prompt.runId && hasOwnPrompt(runId);
  turn.runs = turn.runs.without(isOfOther);
  turn.unwantedRuns &&= turn.unwantedRuns.filter((runId) => !isOfOther(runId));
}

export const isUnsent = ({ phase }: Turn): boolean => phase === "queued" || phase === "preparing";

/** Whether the parent answers one of this turn's subagents in this run. */
export function isReportFor({ reading, runs, isOvertaken, phase }: Turn, runId: string): boolean {
  if (!isReportRun(runId)) return false;
  // A cancel stops every report, also one that would show as a turn of its own.
  if (phase === "cancelling") return isFirstReport(runId, reading.subagents, []);
  return !isOvertaken && isFirstReport(runId, reading.subagents, [...runs.ids, ...reading.reportIds]);
}

export function hasSubagentAtWork({ reading }: Turn, { subagents }: Snapshot): boolean {
  return reading.subagents.some(({ runId }) => subagents.get(runId)?.is === "working");
}

/** Whether a report is still to begin. One that is stopped early leaves no row, so only the turn knows of that one. */
export function awaitsReport({ reading, runs }: Turn, { subagents }: Snapshot): boolean {
  const hasBegun = (subagentRunId: string) => runs.ids.some((id) => isReportRun(id) && id.includes(subagentRunId));
  return reading.subagents.some(({ runId }) => subagents.get(runId)?.is === "reporting" && !hasBegun(runId));
}
