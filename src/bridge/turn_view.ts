/** One turn on its way to the editor. Live, caught up or replayed, its events all come through here. */
import { Assembler } from "../turn/assembler.ts";
import type { TurnEvent } from "../turn/events.ts";
import type { Editor } from "./editor.ts";
import { Projector } from "./updates/projector.ts";

export class TurnView {
  readonly #assembler = new Assembler();
  readonly #projector: Projector;

  /** `record` is given each new event that the ledger should keep. */
  constructor(
    readonly id: string,
    private readonly editor: Editor,
    private readonly record: (event: TurnEvent) => void,
  ) {
    this.#projector = new Projector(id, editor.drawsTerminals, editor.readsTurnEvents);
  }

  /** Shows what is new in `event`. With `stored`, the ledger has it already, or is not to have it. */
  show(event: TurnEvent, { stored = false } = {}): void {
    for (const fresh of this.#assembler.push(event)) {
      if (fresh.type === "status") this.editor.notice(fresh.text);
      else if (!stored) this.record(fresh);
      for (const update of this.#projector.project(fresh)) this.editor.update(update);
    }
  }
}
