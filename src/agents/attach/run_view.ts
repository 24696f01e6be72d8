/** One stored run on its way to the editor, whether it is replayed, followed, or the editor's own. */
import { parsePatch, type StructuredPatch } from "diff";
import { resolve } from "node:path";
import type { Editor } from "../../acp/editor.ts";
import type { LiveOutlet } from "../../acp/live_outlet.ts";
import { type Outlet, TurnView } from "../../acp/turn_view.ts";
import { type Diff, type Ending, isEnding, type TurnEvent } from "../../turn/events.ts";
import { isToolEvent, TurnFold } from "../../turn/fold.ts";
import { joinAll } from "../../turn/join.ts";
import type { Changes } from "../changes/changes.ts";
import { placeOf } from "../chat/places.ts";
import type { Run, StoredEvent } from "../plane/records.ts";
import type { Store } from "../plane/store.ts";
import { asTurnEvent } from "../plane/wording.ts";

const CHANNELS = { telegram: "Telegram", discord: "Discord" };
const NOWHERE: Outlet = { update() {}, takesUserMessages: true };
/** An editor opens a buffer for each changed file. */
const MOST_FILES = 30;
const NO_FILE = "/dev/null";

export class RunView {
  readonly #turn: TurnView;
  /** By the agent's own ids. */
  readonly #fold = new TurnFold();
  /** The files whose diffs a call has shown. */
  readonly #diffed = new Set<string>();
  #seq = 0;
  #foreign: Disposable | undefined;

  constructor(readonly run: Run, private readonly store: Store, private readonly editor: Editor, isSkipped: boolean) {
    const direct: Outlet = { update: (update) => editor.update(update), takesUserMessages: true };
    this.#turn = new TurnView(run.id, editor, isSkipped ? NOWHERE : direct);
  }

  /** Whether it is shown as a turn that the editor did not ask for. */
  get isForeign(): boolean {
    return this.#foreign !== undefined;
  }

  /** Also for a run that outlives the load or the prompt that it began in. Without `live`, the rest is not shown. */
  showAsForeign(live: LiveOutlet | undefined): void {
    this.#turn.outlet = live ?? NOWHERE;
    if (this.#foreign || !live) return;
    this.#foreign = live.turn();
    this.editor.activity({ turn: this.run.id, running: true });
  }

  showPrompt(): void {
    const { replyTo } = this.run;
    const channel = replyTo ? placeOf(replyTo)?.channel : undefined;
    this.#turn.show({
      type: "turn_started",
      prompt: this.store.promptOf(this.run),
      author: channel ? CHANNELS[channel] : replyTo ? "Chat" : undefined,
    });
  }

  /** Shows what has been stored since the last call, and gives the run's ending once it has one. */
  advance(): Ending | undefined {
    const events = joinAll(
      this.store.eventsOfRun(this.run.id, this.#seq).flatMap((stored) => {
        this.#seq = stored.seq;
        return this.#turnEventsOf(stored);
      }),
    );
    for (const event of events) {
      this.#fold.take(event);
      this.#turn.show(isToolEvent(event) ? { ...event, id: this.#idOf(event.id) } : event);
    }
    return events.find(isEnding);
  }

  /** For an ending that no prompt waits on. */
  showEnding(ending: Ending): void {
    if (ending.type === "turn_failed") this.#turn.warn(`This task failed: ${ending.message}`);
    if (ending.type === "turn_cancelled") this.#turn.warn("This task was cancelled.");
    this.#foreign?.[Symbol.dispose]();
    if (this.#foreign) this.editor.activity({ turn: this.run.id, running: false });
  }

  /** The editor's id for a call that it shows as still open. */
  drawnCall(agentsId: string | undefined): string | undefined {
    return agentsId !== undefined && this.#fold.running.has(agentsId) ? this.#idOf(agentsId) : undefined;
  }

  /** An editor that knows no withdrawal takes a request's buttons away when its call moves on. */
  unblock(agentsId: string | undefined): void {
    const toolCallId = this.drawnCall(agentsId);
    if (toolCallId) this.editor.update({ sessionUpdate: "tool_call_update", toolCallId, status: "in_progress" });
  }

  get #folder(): string {
    return this.store.session(this.run.sessionId)!.cwd;
  }

  #turnEventsOf(stored: StoredEvent): TurnEvent[] {
    const { event } = stored;
    // A request is put to the editor while it is open, and is no part of the past.
    if (event.type === "permission_asked" || event.type === "question_asked") return [];
    if (event.type === "tool_finished") {
      for (const { path } of event.outcome.diffs ?? []) this.#diffed.add(resolve(this.#folder, path));
    }
    const edits = event.type === "changes" ? editsOf(event.changes, this.#folder, this.#diffed) : [];
    return edits.concat(asTurnEvent(stored) ?? []);
  }

  /** An agent may use an id again in its next run, and an editor would redraw the earlier call. */
  #idOf(agentsId: string): string {
    return `${this.run.id}:${agentsId}`;
  }
}

/**
 * A run's changes as edits that an editor draws, for what no call showed: a shell's work, or a write with no diff.
 * `shown` holds the absolute paths whose diffs the editor has already.
 */
function editsOf(changes: Changes, folder: string, shown: ReadonlySet<string>): TurnEvent[] {
  if ("unknown" in changes || !changes.diff) return [];
  const patches = changes.diff.text.split(/^(?=diff --git )/m).flatMap(patchOf)
    .filter((patch) => patch.hunks.length > 0 && !shown.has(resolve(folder, nameOf(patch))));
  return patches.slice(0, MOST_FILES).flatMap((patch): TurnEvent[] => {
    const name = nameOf(patch);
    const diffs = patch.hunks.map(({ lines }): Diff => ({
      path: resolve(folder, name),
      oldText: patch.oldFileName === NO_FILE ? null : sideOf(lines, "-"),
      newText: sideOf(lines, "+"),
    }));
    const id = `changed ${name}`;
    return [
      { type: "tool_started", id, call: { name: "changes", title: `Changed ${name}`, kind: "edit" } },
      { type: "tool_finished", id, outcome: { ok: true, output: "", diffs } },
    ];
  });
}

/** Git writes each byte beyond ASCII in octal. */
function nameOf({ oldFileName, newFileName }: StructuredPatch): string {
  const written = (newFileName === NO_FILE ? oldFileName : newFileName) ?? "";
  const decoded = (octal: string) =>
    new TextDecoder().decode(Uint8Array.from(octal.split("\\").slice(1), (byte) => parseInt(byte, 8)));
  return written.replace(/^[ab]\//, "").replace(/(\\[0-3][0-7]{2})+/g, decoded);
}

/** Masking a secret that spans lines spoils a hunk's counts. That file is still named among the run's changes. */
function patchOf(text: string): StructuredPatch[] {
  try {
    return parsePatch(text);
  } catch {
    return [];
  }
}

function sideOf(lines: string[], sign: "+" | "-"): string {
  return lines.filter(([mark]) => mark === " " || mark === sign).map((line) => `${line.slice(1)}\n`).join("");
}
