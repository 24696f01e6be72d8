/** Lays the turns that have been shown over those that the gateway has: for a load, after a gap, and after a rewind. No I/O. */
import { hasPrompt, type StoredTurn, withOmittedIds } from "../gateway/turns/stored_turns.ts";
import { isEnding, type TurnEvent } from "../turn/events.ts";
import type { RecordedTurn } from "./state.ts";
import type { History } from "./transcript.ts";

/** A prompt of fewer characters cannot fill the 256 KiB from which a gateway may omit a row. */
const LARGE_PROMPT_CHARS = 64_000;
/** The prompt that makes a session is older than it, by this much at most. */
const CREATION_MS = 60_000;

/** A turn that is open, or in the ledger. */
export interface Shown {
  id: string;
  at: number;
  /**
   * How far it is known to have come. An `unsent` prompt may yet be on its way, and a `queued` one is stored after all
   * that is there now. A `command` was answered, which the gateway does for some without storing them.
   */
  progress: "unsent" | "queued" | "sent" | "stored" | "command" | "answered";
  /** Its row, if it has one, names its id. */
  isSmall?: boolean;
}

export interface Pair<Turn extends Shown> {
  id: string;
  shown?: Turn;
  stored?: StoredTurn;
  isRewound?: boolean;
}

/**
 * The gateway's order holds. A turn that it lacks comes after all that it followed here, and after those that only the
 * gateway has and that began before it. Two things are surer than the clocks: a gateway forgets a thread from its
 * start, so what was answered before the first turn of both comes first, and what is queued comes last.
 *
 * `branchedSince` is given for a session that has been rewound, and is when it was made.
 */
export function reconcile<Turn extends Shown>(
  turns: readonly Turn[],
  history: History,
  branchedSince?: number,
): Pair<Turn>[] {
  const unpaired = new Map(turns.map((turn) => [turn.id, turn]));
  const mayBeOmitted = turns.flatMap(({ id, isSmall }) => isSmall ? [] : id);
  const kept = withOmittedIds(history.turns, mayBeOmitted).map((stored): Pair<Turn> => {
    const shown = unpaired.get(stored.id);
    unpaired.delete(stored.id);
    return { id: stored.id, shown, stored };
  });
  const places = new Map(kept.flatMap(({ shown }, place) => shown ? [[shown, place]] : []));
  const firstKept = turns.findIndex((turn) => places.has(turn));
  const beforeKept = firstKept < 0 ? turns : turns.slice(0, firstKept);
  const lastForgotten = beforeKept.findLastIndex(({ progress }) => progress === "answered" || progress === "command");
  const rewound = branchedSince === undefined ? undefined : rewoundIn(turns, history, branchedSince);

  const pairs: Pair<Turn>[] = [];
  const queued: Pair<Turn>[] = [];
  let next = 0;
  const isNextOlder = ({ at }: Turn) => !kept[next]?.shown && (kept[next]?.stored?.at ?? Infinity) < at;
  for (const [index, shown] of turns.entries()) {
    const place = places.get(shown);
    const pair = { id: shown.id, shown, isRewound: rewound?.has(shown) };
    if (place !== undefined) {
      while (next <= place) pairs.push(kept[next++]!);
    } else if (shown.progress === "queued") {
      queued.push(pair);
    } else {
      while (index > lastForgotten && isNextOlder(shown)) pairs.push(kept[next++]!);
      pairs.push(pair);
    }
  }
  return [...pairs, ...kept.slice(next), ...queued];
}

/**
 * The gateway does not say which turns a rewind took. It also lacks those that it never stored, and those before a
 * reset or a delete, and the ledger is their only copy. So a turn counts only from one on that it must have had.
 */
function rewoundIn(turns: readonly Shown[], history: History, createdAt: number): Set<Shown> {
  const hasWholeStart = !history.lacksStart && history.turns[0]?.rows[0]?.role !== "system";
  const rewound = new Set<Shown>();
  let [followsKept, isInCut] = [false, false];
  for (const turn of turns) {
    const isKept = history.turns.some((stored) => hasPrompt(stored, turn.id));
    const isOfSession = followsKept || (hasWholeStart && turn.at > createdAt - CREATION_MS);
    const wasStored = turn.progress === "stored" || turn.progress === "answered";
    followsKept ||= isKept;
    isInCut = !isKept && (isInCut || (isOfSession && wasStored));
    if (isInCut && turn.progress !== "unsent") rewound.add(turn);
  }
  return rewound;
}

export function asShown(turn: RecordedTurn): RecordedTurn & Shown {
  const isSmall = JSON.stringify(turn.events[0] ?? {}).length <= LARGE_PROMPT_CHARS;
  return { ...turn, progress: progressOf(turn.events), isSmall };
}

function progressOf(events: readonly TurnEvent[]): Shown["progress"] {
  // A turn that was still open when a rewind took it has stored its last events since.
  if (events[0]?.type !== "turn_started") return "answered";
  if (events.length <= 1 || events.some((event) => "unsent" in event)) return "unsent";
  if (hasModelOutput(events)) return "answered";
  const isStored = events.some((event) => event.type === "prompt_stored" || "author" in event);
  if (!isCommand(events[0]) || events.find(isEnding)?.type !== "turn_completed") return isStored ? "stored" : "sent";
  return isStored ? "answered" : "command";
}

/** Only a turn that the gateway has stored gets this far. */
export function hasModelOutput(events: readonly TurnEvent[]): boolean {
  return events.some(({ type }) => type === "tool_started" || (type === "text_delta" && !isCommand(events[0])));
}

export function isCommand(start: TurnEvent | undefined): boolean {
  return start?.type === "turn_started" && /^\s*\/[^\s/]+(\s|$)/.test(String(start.prompt[0]?.text));
}

/**
 * When each turn began, by the ledger's clock, which is what orders them there.
 * The gateway's clock may be far off, so its time holds only between those of the turn's neighbours.
 */
export function datesOf(turns: readonly Pair<Shown>[], now: number): number[] {
  const latest: number[] = [];
  let next = now;
  for (let index = turns.length - 1; index >= 0; index--) {
    latest[index] = next - 1;
    next = turns[index]!.shown?.at ?? next - 1;
  }
  let previous = 0;
  return turns.map(({ shown, stored }, index) =>
    previous = shown?.at ?? Math.max(previous, Math.min(Math.max(stored?.at ?? 0, previous + 1), latest[index]!))
  );
}
