/** What a rewind takes out of a thread. No I/O. */
import { Failure } from "../common/errors.ts";
import type { ToolCall } from "../turn/events.ts";
import { entryOf } from "../gateway/sessions/branches.ts";
import type { StoredTurn } from "../gateway/turns/stored_turns.ts";
import { newReading, readRows, type Roots } from "./reading.ts";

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

export interface ChangedFiles {
  files: string[];
  /** A command or a subagent may have changed any file. */
  mayBeMore: boolean;
}

export function changesIn(turns: readonly StoredTurn[], roots: Roots): ChangedFiles {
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
