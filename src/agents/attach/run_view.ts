/** One stored run on its way to the editor, whether it is replayed, followed, or the editor's own. */
import { resolve } from "node:path";
import type { Editor } from "../../acp/editor.ts";
import { type Outlet, TurnView } from "../../acp/turn_view.ts";
import { type Ending, isEnding, type TurnEvent } from "../../turn/events.ts";
import { isToolEvent, TurnFold } from "../../turn/fold.ts";
import { joinAll } from "../../turn/join.ts";
import { placeOf } from "../chat/places.ts";
import type { Run, StoredEvent } from "../plane/records.ts";
import type { Store } from "../plane/store.ts";
import { asTurnEvent } from "../plane/wording.ts";
import { editsOf } from "./changed_files.ts";

const CHANNELS = { telegram: "Telegram", discord: "Discord" };

export class RunView {
  readonly #turn: TurnView;
  /** By the agent's own ids. */
  readonly #fold = new TurnFold();
  /** The files whose diffs a call has shown. */
  readonly #diffed = new Set<string>();
  #seq = 0;

  constructor(readonly run: Run, private readonly store: Store, private readonly editor: Editor, outlet: Outlet) {
    this.#turn = new TurnView(run.id, editor, outlet);
  }

  /** For a run that outlives the load or the prompt that it began in. */
  redirect(outlet: Outlet): void {
    this.#turn.outlet = outlet;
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
    const stored = this.store.eventsOfRun(this.run.id, this.#seq);
    this.#seq = stored.at(-1)?.seq ?? this.#seq;
    const events = joinAll(stored.flatMap((each) => this.#turnEventsOf(each)));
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
    if (event.type === "permission_asked") return [];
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
