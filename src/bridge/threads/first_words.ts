/** Titles for the sessions that have none, read from their first prompts. Its cost does not grow with their number. */
import { messageOf } from "../../common/errors.ts";
import { within } from "../../common/waiting.ts";
import { readFirstPrompt } from "../../gateway/sessions/first_prompt.ts";
import type { Services } from "../services.ts";
import { titleOf } from "./titles.ts";

export const MOST_READS = 30;
/** A title that takes longer is there for the next list. */
const WAIT_MS = 2_000;

interface Untitled {
  key: string;
  updatedAt: string;
}

export class FirstWords {
  readonly #read = new Map<string, { updatedAt: string; title: string | undefined }>();

  constructor(private readonly services: Pick<Services, "gateway" | "log">) {}

  of(key: string): string | undefined {
    return this.#read.get(key)?.title;
  }

  /** Reads the first few of `sessions` that are not known yet. One without words is read again once it has changed. */
  async learn(sessions: Untitled[]): Promise<void> {
    const { gateway, log } = this.services;
    const unknown = sessions.filter(({ key, updatedAt }) =>
      !this.of(key) && this.#read.get(key)?.updatedAt !== updatedAt
    );
    const reads = unknown.slice(0, MOST_READS).map(({ key, updatedAt }) =>
      readFirstPrompt(gateway, key).then(
        (prompt) => this.#read.set(key, { updatedAt, title: titleOf(prompt ?? "") }),
        (error) => log(`cannot read the first prompt of ${key}: ${messageOf(error)}`),
      )
    );
    await within(WAIT_MS, Promise.all(reads));
  }
}
