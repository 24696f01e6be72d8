/** What makes a thread live: it takes a snapshot when something happens there, and opens the turns that it finds. */
import type { StoredTurn } from "../gateway/turns/stored_turns.ts";
import { startOf } from "../gateway/turns/authors.ts";
import { type Draft, type Live, openTurn, type Snapshot, type Turn } from "./state.ts";

/** A run that has no row yet cannot be shown, and each of its events would ask for another snapshot. */
const SHORTEST_INTERVAL_MS = 250;

/** Something has happened that no open turn accounts for. `isOfRun`: it shows that another run is at work. */
export function scheduleSnapshot({ thread: { live, turns }, now }: Draft, { isOfRun = false } = {}): void {
  // The end of a running turn brings a snapshot anyway, and one before that would hold up its stream.
  const isCovered = turns.some((turn) =>
    turn.phase === "running" && !turn.runs.ending && (turn.runs.isStreaming || (turn.origin === "own" && !isOfRun))
  );
  if (live?.isStarted && !isCovered) {
    live.dueAt = Math.min(live.dueAt, Math.max(now, live.lastSnapshotAt + SHORTEST_INTERVAL_MS));
  }
}

/** The stored turns that the thread has not come to yet. */
export function turnsNotReached({ reached }: Live, { turns, activity }: Snapshot): readonly StoredTurn[] {
  // A thread that was opened without its past begins with the turn that is running, if any.
  if (!reached) return activity.busy ? turns.slice(-1) : [];
  const at = turns.findLastIndex(({ id }) => id === reached.id);
  // After a reset or a rewind, the turn that was reached is gone.
  return (at >= 0 ? turns.slice(at + 1) : turns.filter((turn) => (turn.at ?? 0) > reached.at)).filter(({ id }) => id);
}

export function reachedAt(turn: { id: string; at?: number } | undefined): NonNullable<Live["reached"]> {
  return { id: turn?.id, at: turn?.at ?? -1 };
}

export function openForeignTurn(draft: Draft, stored: StoredTurn): Turn {
  // The ledger orders turns by this, and a later one may end first.
  const at = Math.max(draft.now, ...draft.thread.turns.map(({ beganAt }) => beganAt + 1));
  const opening = {
    turnId: stored.id,
    origin: "foreign",
    at,
    isOnGateway: true,
    needsRecord: true,
  } as const;
  const turn = openTurn(draft, opening);
  turn.unshownStart = startOf(stored, { namesWindows: true });
  return turn;
}
