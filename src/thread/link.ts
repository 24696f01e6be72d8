/** The way to the gateway as one thread sees it, and what a turn does while there is none. No I/O. */
import { Failure } from "../common/errors.ts";
import { type Draft, endTurn, enter, fail, type Fault, isUnsent, notify, POLL_MS, type Turn } from "./state.ts";

/** Calls that are refused for longer than a gateway drains count as an outage. */
const LONGEST_DRAIN_MS = 330_000;
const AWAITING_ROWS = "The gateway is refusing calls for now. The rest of this turn will follow.";

/** News of the link is told once, in the first turn that shows anything. Says whether there is one. */
function tell(draft: Draft, text: string): boolean {
  const turn = draft.thread.turns.find(({ phase, unshownStart }) => phase !== "cancelling" && !unshownStart);
  if (turn) notify(draft, turn, text);
  return turn !== undefined;
}

/** The gateway has answered. */
export function reconnected(draft: Draft): void {
  const { link, turns } = draft.thread;
  draft.thread.link = { is: "up" };
  if (link.is !== "down") return;
  if (link.isTold) tell(draft, "Reconnected.");
  for (const turn of turns) Object.assign(turn, { isGivenUp: false, waitingSince: undefined });
}

export function onSnapshotFailed(draft: Draft, fault: Fault): void {
  // A gateway that drains for a restart refuses calls, while its runs go on and their events come.
  const isDraining = fault.retryInMs !== undefined && fault.retryInMs < Infinity;
  for (const turn of draft.thread.turns.filter((each) => !isUnsent(each) && each.phase !== "sending")) {
    if (isDraining) onSnapshotRefused(draft, turn, fault);
    else onFault(draft, turn, fault);
  }
  const { live } = draft.thread;
  if (live) live.dueAt = draft.now + Math.max(POLL_MS, fault.retryInMs ?? Infinity);
}

function onSnapshotRefused(draft: Draft, turn: Turn, fault: Fault): void {
  const { thread, now } = draft;
  if (turn.phase === "running") {
    const needsRows = turn.missedEvents || turn.runs.isEmpty || turn.reading.subagents.length > 0;
    const { ending } = turn.runs;
    if (ending && !needsRows) return endTurn(draft, turn, { ending, isFinal: true });
  } else {
    if (turn.phase === "catching_up" && thread.link.is === "up") {
      thread.link = { is: "draining", since: now };
      tell(draft, AWAITING_ROWS);
    }
    const { link } = thread;
    const mayWait = turn.phase === "catching_up" && link.is === "draining" && now - link.since < LONGEST_DRAIN_MS;
    if (!mayWait) return onFault(draft, turn, fault);
  }
  turn.dueAt = now + POLL_MS;
}

/** Fails the turn once a try has failed after the gateway was unreachable for `graceMs`. A cancel never gives up. */
export function onFault(draft: Draft, turn: Turn, { failure, retryInMs }: Fault, { mayGiveUp = true } = {}): void {
  const { thread, effects, now } = draft;
  const { graceMs, live, link } = thread;
  if (retryInMs === undefined) return fail(draft, turn, failure);
  const wasSent = !isUnsent(turn);
  // Another prompt may be stored unseen, so the next run is no longer sure to be the one that it awaits.
  const awaits = turn.awaits === "run" ? undefined : turn.awaits;
  Object.assign(turn, { missedEvents: turn.missedEvents || wasSent, runs: turn.runs.afterGap(), awaits });
  if (turn.phase === "cancelling") return void Object.assign(turn, { dueAt: now + retryInMs, waitingSince: undefined });
  const { since, isTold } = link.is === "down" ? link : { since: now, isTold: false };
  thread.link = { is: "down", since, isTold: isTold || tell(draft, "Lost the gateway. Reconnecting…") };
  const deadline = Math.max(since, turn.beganAt) + graceMs;
  if (turn.isGivenUp) return enter(turn, "catching_up", now + retryInMs);
  if (now < deadline || !mayGiveUp) {
    return enter(turn, wasSent ? "catching_up" : "queued", Math.min(now + retryInMs, deadline));
  }
  const remedy = wasSent
    ? "The run may still be going: reopen this thread when the gateway is back, and it will show."
    : "The prompt was not sent. Send it again when the gateway is back.";
  const gaveUp = new Failure("unreachable", `Gave up after ${graceMs / 1000} s. ${failure.reason}`, remedy);
  if (!live || !wasSent) return fail(draft, turn, gaveUp);
  // Its prompt is answered, and the rest of it shows when the gateway is back.
  effects.push({ type: "give_up", turnId: turn.id, failure: gaveUp });
  Object.assign(turn, { isGivenUp: true, origin: turn.origin === "own" ? "reloaded" : turn.origin });
  enter(turn, "catching_up", now + retryInMs);
}
