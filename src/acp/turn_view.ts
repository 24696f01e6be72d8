/** One turn on its way to the editor. Live, caught up or replayed, its events all come through here. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import { Assembler } from "../turn/assembler.ts";
import type { PromptBlock, TurnEvent } from "../turn/events.ts";
import { withoutBytes } from "../turn/files.ts";
import { WebMarkup } from "../turn/web_markup.ts";
import type { Editor } from "./editor.ts";
import { type Authored, contextChangeOf, promptUpdates, withContextAsCode } from "./messages.ts";
import { Projector } from "./projector.ts";

export interface Outlet {
  update(update: acp.SessionUpdate): void;
  readonly takesUserMessages: boolean;
}

export const directTo = (editor: Editor, takesUserMessages: boolean): Outlet => (
  { update: (update) => editor.update(update), takesUserMessages }
);

const NO_RESULT = "No result came, so this call may or may not have taken effect.";

export class TurnView {
  readonly #assembler = new Assembler();
  readonly #markup: WebMarkup;
  readonly #projector: Projector;
  /** They were drawn as failed, so their true outcome is only stored. */
  readonly #closedCalls = new Set<string>();

  /**
   * `outlet` changes when a turn outlives the prompt or the load that began it. `ownSteers` are, by id, those that the
   * editor has sent, and so has drawn by itself.
   */
  constructor(
    private readonly turnId: string,
    private readonly editor: Editor,
    public outlet: Outlet,
    private readonly ownSteers?: ReadonlyMap<string, PromptBlock[]>,
  ) {
    this.#markup = new WebMarkup(!editor.profile.showsHtmlRaw);
    this.#projector = new Projector(turnId, editor.drawsTerminals, editor.readsTurnEvents, editor.profile);
  }

  /** Shows what is new in `event`, and gives those parts of it that belong to the thread for good. */
  show(event: TurnEvent): TurnEvent[] {
    const prompt = event.type === "prompt_added" && this.ownSteers?.get(event.id);
    if (prompt) return this.#assembler.push({ type: "prompt_added", id: event.id, prompt });
    if (event.type !== "turn_completed" && event.type !== "turn_failed") {
      return this.#drawn(this.#assembler.push(event));
    }
    return this.#drawn([...this.#doubts(), event].flatMap((each) => this.#assembler.push(each)));
  }

  /** For a turn that may go on, though nothing more can be seen of it for now. */
  closeToolCalls(): void {
    const endings = this.#assembler.unfinishedCalls;
    this.#drawn(endings);
    for (const { id } of endings) this.#closedCalls.add(id);
  }

  warn(text: string): void {
    for (const update of this.editor.noticeOf(text, "warning")) this.outlet.update(update);
  }

  /** ACP can end a call only as completed or failed, and a call whose result was lost may have done its work. */
  #doubts(): TurnEvent[] {
    return this.#assembler.unfinishedCalls.map(({ outcome: { output }, ...end }) => (
      { ...end, outcome: { ok: false, output: output ? `${output}\n${NO_RESULT}` : NO_RESULT } }
    ));
  }

  #drawn(events: TurnEvent[]): TurnEvent[] {
    for (const event of events) {
      for (const shown of this.#markup.take(event)) this.#updatesOf(shown).forEach((each) => this.outlet.update(each));
    }
    return events.filter(({ type }) => type !== "status").map(withoutBytes);
  }

  #prompt(id: string, { prompt, author }: Authored): acp.SessionUpdate[] {
    const asUser = this.outlet.takesUserMessages;
    const shown = asUser && this.editor.profile.sendsContextFirst ? withContextAsCode(prompt) : prompt;
    return promptUpdates(`${id}:user`, { prompt: shown, author }, asUser);
  }

  #updatesOf(event: TurnEvent): acp.SessionUpdate[] {
    if ("id" in event && event.type.startsWith("tool_") && this.#closedCalls.has(event.id)) return [];
    switch (event.type) {
      case "status":
        return this.editor.noticeOf(event.text);
      case "turn_started":
        return this.#prompt(this.turnId, event);
      case "prompt_added":
        return this.#prompt(event.id, event);
      case "context_changed":
        return event.change === "compaction" && this.editor.capabilities.session?.compaction
          ? [{ sessionUpdate: "compaction_update", compactionId: this.turnId, status: "completed" }]
          : this.editor.noticeOf(contextChangeOf(event));
      default:
        return this.#projector.project(event);
    }
  }
}
