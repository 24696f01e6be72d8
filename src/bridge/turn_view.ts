/** One turn on its way to the editor. Live, caught up or replayed, its events all come through here. */
import { Assembler } from "../turn/assembler.ts";
import type { TurnEvent } from "../turn/events.ts";
import type { Editor } from "./editor.ts";
import { Projector } from "./updates/projector.ts";

export class TurnView {
  readonly #assembler = new Assembler();
  readonly #projector: Projector;

  constructor(turnId: string, private readonly editor: Editor) {
    this.#projector = new Projector(turnId, editor.drawsTerminals, editor.readsTurnEvents);
  }

  /** Shows what is new in `event`, and gives those parts of it that belong to the thread for good. */
  show(event: TurnEvent): TurnEvent[] {
    return this.#assembler.push(event).filter((fresh) => {
      if (fresh.type === "status") this.editor.notice(fresh.text);
      for (const update of this.#projector.project(fresh)) this.editor.update(update);
      return fresh.type !== "status";
    });
  }
}
