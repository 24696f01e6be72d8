/** Sends the turns that begin in this editor, and keeps what each holds until it ends: its tools, its post, its prompt. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import type { Conversation } from "../gateway/sessions/conversation.ts";
import type { ReadOnlyGuard } from "../gateway/sessions/read_only.ts";
import { type Prompt, Sender } from "../gateway/sessions/sender.ts";
import type { ThreadRunner } from "../thread/runner.ts";
import type { Outcome } from "../thread/state.ts";
import type { PromptBlock, TurnEvent } from "../turn/events.ts";
import { AnswerPost } from "./answer_post.ts";
import type { Editor } from "../acp/editor.ts";
import type { FurtherFolders } from "./further_folders.ts";
import { Handover, UNCONFIRMED } from "./handover.ts";
import type { Lender } from "./lending/lender.ts";
import { storable } from "./prompt.ts";
import type { Services } from "./services.ts";
import type { OwnTurn } from "./turn_listeners.ts";

/** What a turn needs of its session. */
export interface SendingSession {
  threadId: string;
  conversation: Conversation;
  editor: Editor;
  lender: Lender;
  further: FurtherFolders;
  guard: ReadOnlyGuard;
  runner(): ThreadRunner;
  save(): void;
}

export class OwnTurns {
  readonly handover = new Handover();
  readonly #open = new Map<string, OwnTurn>();
  /** The latest steers, which show up in the turn that they join only after their own has ended. */
  #steers = new Map<string, PromptBlock[]>();
  #loansEnded: Promise<unknown> = Promise.resolve();

  constructor(private readonly services: Services, private readonly session: SendingSession) {}

  /** Resolves when the turns that have ended have stopped their calls. */
  get loansEnded(): Promise<unknown> {
    return this.#loansEnded;
  }

  get(id: string): OwnTurn | undefined {
    return this.#open.get(id);
  }

  steerPrompt(id: string): PromptBlock[] | undefined {
    return this.#steers.get(id);
  }

  /** `cancel` ends the wait for the answer's post to a chat. */
  add(blocks: acp.ContentBlock[], prompt: Prompt, joins: OwnTurn["joins"], cancel?: AbortSignal): Promise<Outcome> {
    const { conversation, editor, lender, further, guard, runner, save } = this.session;
    const stored = blocks.map(storable);
    const id = crypto.randomUUID();
    this.services.log(`turn ${id} is a ${joins ?? "prompt"}`);
    const { promise, resolve } = Promise.withResolvers<Outcome>();
    // A run can be stopped whatever is wrong with the plugin or the chat.
    const isIncidental = joins === "aside" || prompt.command?.name === "stop";
    const loan = isIncidental ? undefined : lender.loan();
    const { detaches, delivery: chat } = this.services.settings;
    const wanted = isIncidental ? undefined : chat;
    // A command's reply that the gateway posts goes to the chat alone, and the editor would show nothing.
    const delivery = wanted && prompt.command && !detaches ? { ...wanted, by: "bridge" as const } : wanted;
    const post = delivery?.by === "bridge" ? new AnswerPost(this.services, editor, delivery) : undefined;
    const unconfirmed = this.handover.expect(id, stored);
    const onShown = (event: TurnEvent) => post?.read(event);
    const onOutcome = (outcome: Outcome) => {
      this.#open.delete(id);
      if (outcome.failure && this.handover.isLeaving) this.#storeFailed(id, stored, outcome.failure.message);
      unconfirmed[Symbol.dispose]();
      this.#loansEnded = Promise.all([this.#loansEnded, loan?.end()]).then(() => {});
      resolve(post?.send(outcome, { sessionKey: conversation.key, turnId: id }, cancel) ?? outcome);
    };
    this.#open.set(id, { id, prompt: stored, joins, loan, onShown, onOutcome });
    if (joins === "steer") this.#steers.set(id, stored);
    else if (!joins) this.#steers = new Map();
    const sender = new Sender(this.services, conversation, { ...prompt, delivery, steers: joins === "steer" }, {
      guard,
      notice: (text) => editor.notice(text),
      advice: () => further.advice(),
      lendTo: async (runId) => await loan?.lendTo(runId),
      onSent: () => unconfirmed[Symbol.dispose](),
      cannotWait: () => detaches || this.handover.isLeaving,
      onSend: () => {
        save();
        // A run may fail before the gateway has stored its prompt, and the ledger then has the only copy.
        this.services.ledger.flush();
      },
    });
    runner().prompt(id, sender);
    return promise;
  }

  /** Sends at once the prompts that still wait. One that cannot be sent is stored as failed, for a load to show. */
  async handOver(): Promise<void> {
    for (const [id, prompt] of await this.handover.leave()) this.#storeFailed(id, prompt, UNCONFIRMED);
  }

  /** For a failure that the editor may no longer be there to show. */
  #storeFailed(id: string, prompt: PromptBlock[], message: string): void {
    const { threadId, editor } = this.session;
    const events: TurnEvent[] = [{ type: "turn_started", prompt }, { type: "turn_failed", message }];
    this.services.ledger.putTurn(threadId, { id, at: Date.now(), events });
    editor.notice(message, "warning");
    console.error(`claw-acp: thread ${threadId}: ${message}`);
  }
}
