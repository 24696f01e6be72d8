/** Titles for the sessions that have none, read from their first prompts. Its cost does not grow with their number. */
import { messageOf } from "../../common/errors.ts";
import { readFirstPrompt } from "../../gateway/sessions/texts.ts";
import type { Services } from "../services.ts";
import { titleOf } from "./titles.ts";

export const MOST_READS = 30;

interface Untitled {
  key: string;
  updatedAt: string;
}

export class FirstWords {
  readonly #read = new Map<string, { updatedAt: string; title?: string }>();

  constructor(private readonly services: Pick<Services, "gateway" | "log">) {}

  of(key: string): string | undefined {
    return this.#read.get(key)?.title;
  }

  /** Reads the first few of `sessions` that are not known yet. One without words is read again once it has changed. */
  async learn(sessions: Untitled[]): Promise<void> {
    const unknown = sessions.filter(({ key, updatedAt }) =>
      !this.of(key) && this.#read.get(key)?.updatedAt !== updatedAt
    );
    await Promise.all(unknown.slice(0, MOST_READS).map((session) => this.#learnOne(session)));
  }

  async #learnOne({ key, updatedAt }: Untitled): Promise<void> {
    const { gateway, log } = this.services;
    // Noted at once, so that a list which comes meanwhile does not read it too.
    this.#read.set(key, { updatedAt });
    try {
      this.#read.set(key, { updatedAt, title: titleOf(await readFirstPrompt(gateway, key) ?? "") });
    } catch (error) {
      this.#read.delete(key);
      log(`cannot read the first prompt of ${key}: ${messageOf(error)}`);
    }
  }
}
