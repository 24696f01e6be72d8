/** Decides where a turn stands when its own events cannot say: after a gap, a silence, or a run that is not the last. */
import type { Ending } from "../../turn/events.ts";
import type { ChildrenState } from "./children.ts";
import type { Activity } from "./history.ts";
import { endingOfRows, type StoredTurn } from "./rows.ts";
import { failedWith } from "./signals.ts";

export interface Facts {
  activity: Activity;
  /** The session's streaming or queued run is known to be this turn's. */
  ownRunIsActive: boolean;
  /** This turn and the later ones. Empty while the gateway has not stored its prompt. */
  stored: StoredTurn[];
  acknowledged: boolean;
  /** The latest ending that one of the turn's runs reported. */
  reported?: Ending;
  /** The run ended without having begun. It may have been queued, to go on under another id. */
  handedOver: boolean;
  children: ChildrenState;
  /** The gateway has restarted during the turn, and is one that resumes runs. */
  mayBeResumed: boolean;
}

export type Verdict =
  | { is: "running"; adopt?: string }
  | { is: "unsent" }
  /** It has ended, if that still holds after `patienceMs`. `notice` explains a long wait. */
  | { is: "ended"; ending: Ending; patienceMs: number; notice?: string };

/** A row or a run can lag what announced it by this much. */
const LAG_MS = 3_000;
const REPORT_PATIENCE_MS = 15_000;
/** After a restart, a session waits until the runs that were resumed before it have ended. */
export const RESUME_PATIENCE_MS = 300_000;
const AWAITING_RESUME = "The gateway has restarted. Waiting for it to resume this run…";

export const CUT_SHORT = failedWith(
  "The run stopped before it had finished, as it does when the gateway restarts. Send the prompt again to go on.",
);
export const NOT_RESUMED_YET = failedWith(
  "The gateway has restarted, and has yet to resume this run. Reopen the thread later to see it.",
);
export const NEVER_RAN = failedWith(
  "The gateway accepted the prompt but has no trace of its run, as after a restart. Send it again.",
);

export function verdictOf(facts: Facts): Verdict {
  const { activity, children, reported, stored: [turn, laterTurn] } = facts;
  const ended = (ending: Ending, patienceMs = 0): Verdict => ({ is: "ended", ending, patienceMs });
  if (facts.ownRunIsActive || children === "working") return { is: "running" };

  const mayResume = facts.mayBeResumed && activity.interrupted && turn && !laterTurn && !reported;
  const ending = truerEnding(facts.handedOver ? undefined : reported, turn && endingOfRows(turn.rows));
  // A run that a shutdown aborted is resumed like one that a crash cut short.
  if (mayResume && ending?.type !== "turn_completed") {
    return { is: "ended", ending: NOT_RESUMED_YET, patienceMs: RESUME_PATIENCE_MS, notice: AWAITING_RESUME };
  }
  if (ending && children === "done") return ended(ending);
  if (laterTurn) return ended(ending ?? reported ?? CUT_SHORT);
  if (ending) return activity.busy ? { is: "running" } : ended(ending, REPORT_PATIENCE_MS);

  if (!turn && !facts.acknowledged && !reported) return { is: "unsent" };
  // The last prompt is ours and has no answer yet, so whatever runs now is working on it.
  if (activity.busy) return { is: "running", adopt: turn && activity.runId };
  return ended(reported ?? (turn ? CUT_SHORT : NEVER_RAN), LAG_MS);
}

/** A report that calls the token limit an error, or silence an abort, may have lost the event that corrects it. */
function truerEnding(reported: Ending | undefined, stored: Ending | undefined): Ending | undefined {
  if (stored?.type !== "turn_completed") return reported ?? stored;
  return reported?.type === "turn_failed" && stored.reason !== "max_tokens" ? reported : stored;
}
