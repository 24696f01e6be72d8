/** A run's changes of state, each with the events that tell of it. Call them inside a transaction. */
import type { ContentBlock } from "../../client/attachments.ts";
import type { Ending, ToolKind } from "../../turn/events.ts";
import { answerAfter } from "../../turn/fold.ts";
import type { Changes } from "../changes/changes.ts";
import { undoneNote } from "../changes/undo.ts";
import type { PlaneEvent, Run } from "./records.ts";
import type { Store } from "./store.ts";
import { displayName } from "./wording.ts";

const END_STATES = { turn_completed: "completed", turn_failed: "failed", turn_cancelled: "cancelled" } as const;

const READING_KINDS: ToolKind[] = ["read", "search", "think", "fetch"];

/** A bound conversation sees all of a run go by. */
export function record(store: Store, run: Run, event: PlaneEvent): void {
  store.append(
    { sessionId: run.sessionId, runId: run.id, conversation: store.bindingOf(run.sessionId)?.conversation },
    event,
  );
}

/** Where someone can be asked about a run. */
export function replyTargetOf(store: Store, run: Run): string | undefined {
  return store.bindingOf(run.sessionId)?.conversation ?? run.replyTo ?? undefined;
}

/** Tells of a session in its present or next run, and where someone can be asked about that. */
export function note(store: Store, sessionId: string, text: string): void {
  const [run] = [...store.runs(sessionId, "running"), ...store.runs(sessionId, "queued")];
  const conversation = run ? replyTargetOf(store, run) : store.bindingOf(sessionId)?.conversation;
  store.append({ sessionId, runId: run?.id, conversation }, { type: "note", text });
}

/**
 * The task, with word of each undo since the agent last took one up. A slash command gets none, as that would be taken
 * for its arguments.
 */
export function promptForAgent(store: Store, run: Run): ContentBlock[] {
  const undos = run.prompt.startsWith("/") ? [] : store.db.all<{ paths: string }>(
    `SELECT json -> 'paths' AS paths FROM acp_events AS undo
     WHERE run_id IS NULL AND session_id = ? AND json ->> 'type' = 'undone' AND NOT EXISTS (
       SELECT 1 FROM acp_events AS later JOIN acp_runs ON acp_runs.id = later.run_id
       WHERE later.session_id = undo.session_id AND later.seq > undo.seq AND prompt NOT LIKE '/%'
       AND later.json ->> 'type' IN ('text_delta', 'tool_started', 'turn_completed'))`,
    run.sessionId,
  );
  const notes = undos.map(({ paths }) => ({ type: "text" as const, text: undoneNote(JSON.parse(paths)) }));
  return [...store.promptOf(run), ...notes];
}

/** The last thing that the agent said in a run. */
export function answerOf(store: Store, runId: string): string {
  const said = store.eventsOfRun(runId).map(({ event }) => event).filter((event) => "channel" in event).reduce(
    answerAfter,
    "",
  );
  return store.mask(said);
}

/** That nothing changed, or that it is not known, matters only after a call that could have changed something. */
function isWorthTelling(store: Store, run: Run, changes: Changes): boolean {
  return ("files" in changes && changes.files.length > 0) ||
    store.eventsOfRun(run.id).some(({ event }) =>
      event.type === "tool_started" && !READING_KINDS.includes(event.call.kind)
    );
}

export function endRun(store: Store, run: Run, ending: Ending, found?: Changes): void {
  store.moveRun(run.id, END_STATES[ending.type], ending.type === "turn_failed" ? ending.message : null);
  const changes = found && isWorthTelling(store, run, found) ? found : undefined;
  if (changes) record(store, run, { type: "changes", changes });
  record(store, run, ending);
  const session = store.session(run.sessionId)!;
  const { id, mode } = session;
  if (mode === "run") store.markClosing(id);
  if (!run.replyTo || run.replyTo === store.bindingOf(id)?.conversation) return;
  const agent = displayName(session);
  const scope = { sessionId: id, runId: run.id, conversation: run.replyTo };
  const summary = changes && { ...changes, diff: undefined };
  store.append(scope, { type: "outcome", agent, ending, answer: answerOf(store, run.id), changes: summary });
}

export function cancelQueued(store: Store, sessionId: string): number {
  const queued = store.runs(sessionId, "queued");
  for (const run of queued) endRun(store, run, { type: "turn_cancelled" });
  return queued.length;
}
