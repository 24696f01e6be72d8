/** The diff that `agents diff` and `/agent diff` give. */
import { Failure } from "../../common/errors.ts";
import type { Store } from "../plane/store.ts";
import { type ChangedFile, type Changes, type FileText, LONGEST_DIFF_BYTES } from "./changes.ts";

/** As `--json` gives it: fields may be added, and none may change. */
export interface RunDiff {
  sessionId: string;
  /** Null if no run has changed a file. */
  runId: string | null;
  files: ChangedFile[];
  diff: FileText;
  /** A run is under way, and its changes are not in this. */
  running: boolean;
}

/** Of the session's last run that changed files, or may have. */
export function latestChanges(store: Store, sessionId: string): { runId: string; changes: Changes } | undefined {
  const row = store.db.get<{ runId: string; changes: string }>(
    `SELECT run_id AS runId, json -> 'changes' AS changes FROM acp_events
     WHERE run_id IN (SELECT id FROM acp_runs WHERE session_id = ?)
     AND json ->> 'type' = 'changes' AND json -> '$.changes.files' IS NOT '[]' ORDER BY seq DESC LIMIT 1`,
    sessionId,
  );
  return row && { runId: row.runId, changes: JSON.parse(row.changes) };
}

export function latestDiff(store: Store, sessionId: string): RunDiff {
  const latest = latestChanges(store, sessionId);
  const running = store.runs(sessionId, "running").length > 0;
  if (!latest) return { sessionId, runId: null, files: [], diff: { text: "" }, running };
  const { runId, changes } = latest;
  if ("unknown" in changes) throw new Failure("not_found", `There is no diff: ${changes.unknown}`);
  if (changes.diff) return { sessionId, runId, files: changes.files, diff: changes.diff, running };
  const reason = `The diff is longer than ${LONGEST_DIFF_BYTES / 2 ** 20} MiB, and was not kept.`;
  throw new Failure("not_found", reason, "Run git diff in the session's folder.");
}

/** What the diff itself does not say. */
export function aboutDiff({ runId, running }: RunDiff): string {
  const which = runId ? "This is the diff of the last run that changed files." : "No run has changed a file.";
  return running ? `${which} The run that is under way is compared when it ends.` : which;
}
