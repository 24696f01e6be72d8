/** What a rewind takes out of a thread. No I/O. */
import { Failure } from "../common/errors.ts";
import type { ToolCall, TurnEvent } from "../turn/events.ts";
import { entryOf } from "../gateway/sessions/branches.ts";
import { hasPrompt, type StoredTurn } from "../gateway/turns/rows.ts";
import { newReading, readRows, type Roots } from "./reading.ts";
import type { RecordedTurn, Snapshot } from "./state.ts";

/** The prompt that makes a session is older than it, by this much at most. */
const CREATION_MS = 60_000;

/** The index of the turn of the `count`th prompt from the end, or -1. */
export function nthLastPrompt(turns: readonly StoredTurn[], count: number): number {
  return turns.indexOf(turns.filter(entryOf).at(-count)!);
}

/** The last `count` prompts' turns, with whatever jobs and reports have come since the first of them. */
export function lastTurns(turns: readonly StoredTurn[], count: number): { entryId: string; taken: StoredTurn[] } {
  const prompted = turns.filter(entryOf);
  const first = prompted.at(-count);
  if (first) return { entryId: entryOf(first)!, taken: turns.slice(turns.indexOf(first)) };
  const { length } = prompted;
  if (length === 0) throw new Failure("invalid", "This thread has no turn to take back.");
  const reason = `The gateway has only ${length === 1 ? "1 turn" : `${length} turns`} of this thread.`;
  throw new Failure("invalid", reason, `Send /rewind ${length} to go back to its start.`);
}

export interface Changes {
  files: string[];
  /** A command or a subagent may have changed any file. */
  mayBeMore: boolean;
}

export function changesIn(turns: readonly StoredTurn[], roots: Roots): Changes {
  const files = new Set<string>();
  let mayBeMore = false;
  for (const { rows } of turns) {
    const reading = newReading(roots, true);
    const events = readRows(reading, rows);
    const failed = new Set(events.flatMap((each) => each.type === "tool_finished" && !each.outcome.ok ? each.id : []));
    for (const [id, { call }] of reading.calls) {
      if (!failed.has(id)) { for (const path of pathsChangedBy(call)) files.add(path); }
      mayBeMore ||= call.kind === "execute";
    }
    mayBeMore ||= reading.subagents.length > 0;
  }
  return { files: [...files], mayBeMore };
}

function pathsChangedBy({ kind, locations = [], diffs = [] }: ToolCall): string[] {
  return ["edit", "delete", "move"].includes(kind) ? [...locations, ...diffs].map(({ path }) => path) : [];
}

/**
 * Of a session that has been rewound: the ledger's turns that are no longer part of it.
 * The gateway does not say which it took. It also lacks those that it never stored, and those before a reset or a
 * delete, and the ledger is their only copy. So a turn counts only from one on that the gateway must have had.
 */
export function rewoundTurns(
  recorded: readonly RecordedTurn[],
  { turns, lacksStart }: Pick<Snapshot, "turns" | "lacksStart">,
  createdAt = 0,
): string[] {
  const hasWholeStart = !lacksStart && turns[0]?.rows[0]?.role !== "system";
  const rewound: string[] = [];
  let [followsKept, isInCut] = [false, false];
  for (const turn of recorded) {
    const isKept = turns.some((stored) => hasPrompt(stored, turn.id));
    const isOfSession = followsKept || (hasWholeStart && turn.at > createdAt - CREATION_MS);
    followsKept ||= isKept;
    isInCut = !isKept && (isInCut || (isOfSession && wasStored(turn)));
    if (isInCut && !mayBeUnsent(turn)) rewound.push(turn.id);
  }
  return rewound;
}

/** A prompt with nothing after it may be on its way to the gateway. */
function mayBeUnsent({ events }: RecordedTurn): boolean {
  return events.length <= 1 || events.some((event) => "unsent" in event);
}

function wasStored(turn: RecordedTurn): boolean {
  return hasModelOutput(turn) || turn.events.some((event) => event.type === "prompt_stored" || "author" in event);
}

/** Only a turn that the gateway has stored gets this far. Some commands are answered without being stored. */
export function hasModelOutput({ events }: { events: readonly TurnEvent[] }): boolean {
  return events.some(({ type }) => type === "tool_started" || (type === "text_delta" && !isCommand(events[0])));
}

export function isCommand(start: TurnEvent | undefined): boolean {
  return start?.type === "turn_started" && /^\s*\/[^\s/]+(\s|$)/.test(String(start.prompt[0]?.text));
}
