/** The prompts that were typed, across starts: one JSON string to a line, which several clients may append to. */
import { join } from "node:path";
import { maskSecrets } from "../../common/errors.ts";
import { inert } from "../inert.ts";

const KEPT = 1_000;
/** A longer one is a paste, and is recalled only until the client ends. */
const LONGEST_STORED = 10_000;

export class History {
  readonly #path: string;
  /** Oldest first, each once. */
  readonly #drafts = new Set<string>();

  /** A history that cannot be kept costs the conversation nothing, so a fault only goes to `onFault`. */
  constructor(
    folder: string,
    private readonly secrets: readonly string[],
    private readonly onFault: (error: unknown) => void,
  ) {
    this.#path = join(folder, "history.jsonl");
    this.#attempt(() => {
      const text = Deno.readTextFileSync(this.#path);
      const lines = text.trim().split("\n");
      for (const line of lines.slice(-KEPT)) this.#remember(draftIn(line));
      // A last line without its end would swallow the next one.
      if (lines.length < 2 * KEPT && text.endsWith("\n")) return;
      Deno.writeTextFileSync(`${this.#path}.new`, `${lines.slice(-KEPT).join("\n")}\n`, { mode: 0o600 });
      Deno.renameSync(`${this.#path}.new`, this.#path);
    });
  }

  get drafts(): string[] {
    return [...this.#drafts];
  }

  add(draft: string): void {
    this.#remember(draft);
    if (draft.length > LONGEST_STORED) return;
    const line = `${JSON.stringify(maskSecrets(draft, this.secrets))}\n`;
    this.#attempt(() => Deno.writeTextFileSync(this.#path, line, { append: true, mode: 0o600 }));
  }

  #remember(draft: string): void {
    this.#drafts.delete(draft);
    if (draft) this.#drafts.add(draft);
  }

  #attempt(work: () => void): void {
    try {
      work();
    } catch (error) {
      if (!(error instanceof Deno.errors.NotFound)) this.onFault(error);
    }
  }
}

/** Empty for a line that was cut short. */
function draftIn(line: string): string {
  try {
    return inert(JSON.parse(line));
  } catch {
    return "";
  }
}
