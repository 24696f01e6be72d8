/** Gives each session its lender. The code that lends anything is loaded only with `--editor-tools` or `--mcp`. */
import type { Services } from "../services.ts";
import type { Counter } from "./counter.ts";
import { emptyLender, type Lender, type LendingPlace } from "./loan.ts";

export class Lending {
  #counter: Counter | undefined;

  constructor(private readonly services: Services) {}

  async lenderFor(place: LendingPlace): Promise<Lender> {
    const { gateway, settings } = this.services;
    if (!settings.editorTools && !settings.mcp) return emptyLender(gateway, place);
    const { Counter, EditorLender } = await import("./editor_lender.ts");
    this.#counter ??= new Counter(this.services, place.editor.capabilities);
    return new EditorLender(this.services, this.#counter, place);
  }

  close(): void {
    this.#counter?.close();
  }
}
