/** What lets a run outlive its editor: its prompt reaches the gateway, and its requests are left open. */
import { pause, within } from "../common/waiting.ts";
import type { User } from "../gateway/turns/pending_approvals.ts";
import type { Editor } from "../acp/editor.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { PromptBlock, TurnEvent } from "../turn/events.ts";

/** How long a session that is closing waits for the gateway to take its prompts. */
const HANDOVER_MS = 3_000;
/** Longer than that, so that the session has closed by then if it is going to. */
const PATIENCE_MS = 4_000;

const UNCONFIRMED =
  "The editor closed before the gateway had confirmed this prompt. If it has no answer, send it again.";

/** One session's prompts that the gateway has yet to confirm. */
export class Handover {
  readonly #prompts = new Map<string, PromptBlock[]>();
  #empty: PromiseWithResolvers<void> | undefined;
  #isLeaving = false;

  constructor(
    private readonly threadId: string,
    private readonly ledger: Ledger<TurnEvent>,
    private readonly editor: Editor,
  ) {}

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

  /** Has the prompts that still wait sent at once. One that cannot be sent is stored as failed, for a load to show. */
  async leave(): Promise<void> {
    this.#isLeaving = true;
    await within(HANDOVER_MS, this.done());
    for (const [id, prompt] of this.#prompts) this.storeFailed(id, prompt, UNCONFIRMED);
  }

  /** For a failure that the editor may no longer be there to show. */
  storeFailed(id: string, prompt: PromptBlock[], message: string): void {
    const events: TurnEvent[] = [{ type: "turn_started", prompt }, { type: "turn_failed", message }];
    this.ledger.putTurn(this.threadId, { id, at: Date.now(), events });
    this.editor.notice(message, "warning");
    console.error(`claw-acp: thread ${this.threadId}: ${message}`);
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
