/** What lets a run outlive its editor: its prompt reaches the gateway, and its requests are left open. */
import { pause, within } from "../common/waiting.ts";
import type { User } from "../gateway/turns/pending_approvals.ts";
import type { PromptBlock } from "../turn/events.ts";

/** How long a session that is closing waits for the gateway to take its prompts. */
const HANDOVER_MS = 3_000;
/** Longer than that, so that the session has closed by then if it is going to. */
const PATIENCE_MS = 4_000;

export const UNCONFIRMED =
  "The editor closed before the gateway had confirmed this prompt. If it has no answer, send it again.";

/** One session's prompts that the gateway has yet to confirm. */
export class Handover {
  readonly #prompts = new Map<string, PromptBlock[]>();
  #empty: PromiseWithResolvers<void> | undefined;
  #isLeaving = false;

  get isLeaving(): boolean {
    return this.#isLeaving;
  }

  /** Disposal says that the prompt has been confirmed, or is no longer to be sent. */
  expect(turnId: string, prompt: PromptBlock[]): Disposable {
    this.#prompts.set(turnId, prompt);
    return {
      [Symbol.dispose]: () => {
        this.#prompts.delete(turnId);
        if (this.#prompts.size === 0) this.#empty = void this.#empty?.resolve();
      },
    };
  }

  done(): Promise<void> {
    return this.#prompts.size === 0 ? Promise.resolve() : (this.#empty ??= Promise.withResolvers()).promise;
  }

  /** Waits for a short while, and gives the prompts that are still unconfirmed then, by the ids of their turns. */
  async leave(): Promise<[string, PromptBlock[]][]> {
    this.#isLeaving = true;
    await within(HANDOVER_MS, this.done());
    return [...this.#prompts];
  }
}

/**
 * An editor that goes drops its open requests before the bridge hears that it has gone. So no answer counts as a
 * refusal only if the request is still wanted a little later.
 */
export function patientWith(user: User): User {
  async function patiently<Reply>(asked: Promise<Reply | undefined>, signal: AbortSignal): Promise<Reply | undefined> {
    const reply = await asked.catch(() => undefined);
    if (reply === undefined) await pause(PATIENCE_MS, signal);
    return reply;
  }
  return {
    approve: async (approval, signal) => await patiently(user.approve(approval, signal), signal) ?? "deny",
    answer: (questions, signal) => patiently(user.answer(questions, signal), signal),
  };
}
