/**
 * Decides all that happens in an open thread. It reads no clock and makes no call: the runner performs the effects in
 * order, and brings each reply back as an input.
 *
 * Invariant: each turn that is opened is ended once, however many endings the gateway reports.
 * @module
 */
import { completedBy } from "../gateway/turns/endings.ts";
import { onGatewayEvent, onWords } from "./events.ts";
import { onFault, onSnapshotFailed, reconnected } from "./link.ts";
import { reachedAt } from "./live.ts";
import { onLoad } from "./load.ts";
import { promptAfter } from "./prompt.ts";
import { message } from "./reading.ts";
import { onSnapshot, snapshotRequestOf } from "./snapshot.ts";
import {
  addTurn,
  type Ahead,
  type Call,
  catchUpNow,
  type Draft,
  type Effect,
  endTurn,
  enter,
  type Input,
  isUnsent,
  notify,
  QUIET_CHECK_MS,
  show,
  type ThreadState,
  type Turn,
} from "./state.ts";

const QUEUE_POLL_MS = 200;
/** A shorter wait for another run is not worth a notice. */
const QUIET_WAIT_MS = 1_000;

export function step(state: ThreadState, input: Input, now: number): [ThreadState, Effect[]] {
  if (repeatsOwnStream(state, input)) return [state, []];
  const thread = {
    ...state,
    live: state.live && { ...state.live },
    turns: state.turns.map((turn) => ({ ...turn, reading: { ...turn.reading } })),
  };
  const draft: Draft = { thread, effects: [], now };
  apply(draft, input);
  while (!thread.call && thread.held.length > 0) {
    const { held } = thread;
    thread.held = [];
    for (const event of held) apply(draft, event);
  }
  startWhatIsDue(draft);
  return [thread, draft.effects];
}

/** Most runs send each chunk twice, so this is half of all inputs. */
function repeatsOwnStream({ turns }: ThreadState, input: Input): boolean {
  return input.type === "signal" && input.signal.is === "joined_text" &&
    turns.some(({ runs, reading }) => reading.hasOwnStream && runs.isLive(input.runId));
}

/** When the runner should send a `tick`. */
export function nextTickAt({ turns, call, live }: ThreadState): number {
  return Math.min(
    call ? Infinity : live?.dueAt ?? Infinity,
    ...turns.map((turn) => call && turn.phase !== "queued" ? Infinity : turn.dueAt),
  );
}

function apply(draft: Draft, input: Input): void {
  const { thread, now } = draft;
  const named = (ids: readonly string[]) => thread.turns.filter(({ id }) => ids.includes(id));
  switch (input.type) {
    case "signal":
    case "session":
    case "request":
    case "request_settled":
      if (input.type === "signal" && input.signal.is === "tool_result") noteUnreadResult(thread, input.runId);
      if (thread.call) thread.held = [...thread.held, input];
      else onGatewayEvent(draft, input);
      return;
    case "start":
      if (!thread.live) return;
      return void Object.assign(
        thread.live,
        { isStarted: true },
        input.isEmpty ? { reached: reachedAt(undefined), hadGap: false } : { dueAt: now },
      );
    case "prompt":
      // A thread that is not live hears nothing between its turns.
      if (!thread.live && thread.turns.length === 0) thread.unknownRunId = undefined;
      return void addTurn(draft, input.turnId, "own");
    case "cancel":
      return named(input.turnIds).forEach((turn) => cancel(draft, turn));
    case "close":
      thread.live = undefined;
      for (const turn of thread.turns.filter(({ phase }) => phase !== "cancelling")) {
        endTurn(draft, turn, { ending: { type: "turn_cancelled" }, isFinal: false, isUnwanted: true });
      }
      return;
    case "load":
      thread.place = input.place;
      return onLoad(draft, input);
    case "prepared":
      thread.place = input.place;
      return named([input.turnId]).forEach((turn) => onPrepared(draft, turn, input));
    case "prepare_failed":
      return named([input.turnId]).forEach((turn) => onFault(draft, turn, input));
    case "offline":
      thread.unknownRunId = undefined;
      // A turn that is preparing or sending hears of it from its own call.
      for (const turn of thread.turns.filter(({ phase }) => phase !== "preparing" && phase !== "sending")) {
        onFault(draft, turn, input, { mayGiveUp: false });
      }
      return;
    case "online":
      for (const turn of thread.turns) if (turn.phase !== "preparing" && turn.phase !== "running") turn.dueAt = now;
      if (!thread.live?.isStarted) return;
      Object.assign(thread.live, { dueAt: now, hadGap: true });
      return void draft.effects.push({ type: "session_changed", wasRewound: false });
    case "tick":
      return;
    default: {
      const call = thread.call!;
      thread.call = undefined;
      return onReply(draft, call, input);
    }
  }
}

type Reply = Extract<Input, { type: "sent" | "aborted" | "words" | "snapshot" | "call_failed" }>;

function onReply(draft: Draft, call: Call, reply: Reply): void {
  const { thread } = draft;
  if (call.type === "read_snapshot") {
    if (reply.type === "call_failed") return onSnapshotFailed(draft, reply);
    if (reply.type !== "snapshot") return;
    thread.place = reply.place;
    return onSnapshot(draft, reply.snapshot);
  }
  const turn = thread.turns.find(({ id }) => id === call.turnId);
  if (!turn) return;
  if (reply.type === "call_failed" && reply.retryInMs === Infinity) return onFault(draft, turn, reply);
  if (call.type === "read_words") {
    // Without the rows, the words can be had only with their white space flattened.
    const willPass = reply.type === "call_failed" && reply.retryInMs !== undefined;
    if (willPass && turn.phase === "running") return catchUpNow(draft, turn);
    return onWords(draft, turn, call.signal, reply.type === "words" ? reply.rows : []);
  }
  if (reply.type === "sent") return onSent(draft, turn, reply.answer);
  if (reply.type === "aborted") return onAborted(draft, turn, reply.stopped);
  if (reply.type === "call_failed") return onFault(draft, turn, reply);
}

function startWhatIsDue(draft: Draft): void {
  const { thread, effects, now } = draft;
  const due = thread.turns.filter(({ dueAt }) => dueAt <= now);
  for (const turn of due.filter(({ phase }) => phase === "queued")) {
    effects.push({
      type: "prepare",
      turnId: turn.id,
      ahead: aheadOf(thread, turn),
      leavesAcpKey: turn.prompt.is === "waiting" && turn.prompt.leavesAcpKey === true,
    });
    enter(turn, "preparing", Infinity);
  }
  if (thread.call) return;
  const call = nextCall(thread, due.filter((turn) => !isUnsent(turn)), now);
  if (call) effects.push(thread.call = call);
  const sent = call?.type === "send" && due.find(({ id }) => id === call.turnId);
  if (sent) sent.prompt = promptAfter(sent.prompt, { type: "sending", at: now, sessionId: thread.place.sessionId });
}

function aheadOf({ turns, live, call, link }: ThreadState, turn: Turn): Ahead {
  const earlier = turns.slice(0, turns.indexOf(turn));
  if (earlier.some((other) => other.phase === "cancelling" || other.phase === "sending" || isUnsent(other))) {
    return "turn";
  }
  const isAtWork = (other: Turn) => !isUnsent(other) && (other.origin === "own" || other.awaits !== "subagents");
  if (turns.some(isAtWork)) return "run";
  // A live thread would have heard of a run, and would then be reading a snapshot.
  const isInStep = live?.wasIdle && live.dueAt === Infinity && !live.hadGap && !call && link.is === "up";
  return isInStep && turns.length === 1 ? "nothing" : "unknown";
}

function nextCall(thread: ThreadState, due: Turn[], now: number): Call | undefined {
  // A steer that still waits would begin a run of its own once the run before it is aborted.
  const unwanted = due.findLast(({ unwantedRuns }) => unwantedRuns);
  if (unwanted) {
    const { id: turnId, unwantedRuns, reading: { subagents } } = unwanted;
    return { type: "abort", turnId, runIds: unwantedRuns!, subagents };
  }
  const sending = due.find(({ phase }) => phase === "sending");
  if (sending) return { type: "send", turnId: sending.id, runId: sending.prompt.runId };
  const isDue = due.length > 0 || (thread.live?.dueAt ?? Infinity) <= now;
  return isDue ? { type: "read_snapshot", ...snapshotRequestOf(thread) } : undefined;
}

function onPrepared(draft: Draft, turn: Turn, { isReady, isCommand }: Input & { type: "prepared" }): void {
  const { thread: { place }, now } = draft;
  // A turn that waits for a snapshot is the better judge: this one may have made no call.
  if (draft.thread.turns.every(({ phase }) => phase !== "catching_up")) reconnected(draft);
  if (isReady) {
    Object.assign(turn.reading, { roots: place.roots, keepsIndentation: place.dialect?.keepsIndentation });
    Object.assign(turn, { prompt: promptAfter(turn.prompt, { type: "prepared", isCommand }), waitingSince: undefined });
    return enter(turn, "sending", now);
  }
  turn.waitingSince ??= now;
  if (now - turn.waitingSince >= QUIET_WAIT_MS) {
    notify(draft, turn, "Waiting for another run in this conversation to end…");
  }
  enter(turn, "queued", now + QUEUE_POLL_MS);
}

function onSent(draft: Draft, turn: Turn, answer: string | undefined): void {
  turn.prompt = promptAfter(turn.prompt, { type: "acknowledged" });
  if (answer !== undefined) {
    show(draft, turn, message("answer", { step: 0 }, answer));
    endTurn(draft, turn, { ending: completedBy("stop"), isFinal: true });
  } else if (turn.phase === "sending") enter(turn, "running", draft.now + QUIET_CHECK_MS);
}

/** The prompt is answered at once. The turn stays until its runs and subagents are known to have stopped. */
function cancel(draft: Draft, turn: Turn): void {
  if (turn.phase === "cancelling") return;
  const outcome = { ending: { type: "turn_cancelled" }, isFinal: true, isUnwanted: true } as const;
  if (turn.prompt.is === "waiting") {
    return endTurn(draft, turn, { ...outcome, ending: { type: "turn_cancelled", unsent: true } });
  }
  draft.effects.push({ type: "end_turn", turnId: turn.id, outcome });
  turn.unwantedRuns = turn.runs.isEmpty ? turn.runs.ids : turn.runs.liveIds;
  Object.assign(turn, { waitingSince: undefined, runs: turn.runs.afterGap() });
  enter(turn, "cancelling", draft.now);
}

/** A call that ends after a cancel may have spawned a subagent, which has to be found and stopped too. */
function noteUnreadResult({ turns }: ThreadState, runId: string): void {
  for (const turn of turns) if (turn.phase === "cancelling" && turn.runs.has(runId)) turn.missedEvents = true;
}

function onAborted(draft: Draft, turn: Turn, stopped: readonly string[]): void {
  // A prompt that was not running under its own id may have been queued, and be running under another.
  const hasUnseenWork = stopped.length === 0 || turn.missedEvents || turn.runs.isEmpty ||
    turn.reading.subagents.length > 0;
  const ending = { type: "turn_cancelled" } as const;
  if (!hasUnseenWork) return endTurn(draft, turn, { ending, isFinal: true });
  // Once its own run is stopped, a run that is not known is someone else's.
  for (const runId of stopped) turn.runs = turn.runs.ended(runId, ending);
  turn.unwantedRuns = undefined;
  turn.dueAt = draft.now + QUEUE_POLL_MS;
}
