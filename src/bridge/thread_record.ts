/** What the ledger has of an open thread besides its turns. */
import type { Conversation } from "../gateway/sessions/conversation.ts";
import { threadIdOfKey } from "../gateway/sessions/keys.ts";
import type { Thread } from "../ledger/threads.ts";
import type { UsageMeter } from "../thread/usage.ts";
import type { LentProject } from "./lending/lender.ts";
import type { Services } from "./services.ts";

export class ThreadRecord {
  #thread: Thread;
  #hasTurns = false;
  #isClosed = false;

  constructor(
    private readonly services: Services,
    thread: Thread,
    private readonly conversation: Conversation,
    private readonly usage: UsageMeter,
    private readonly project: LentProject | undefined,
  ) {
    this.#thread = thread;
  }

  get id(): string {
    return this.#thread.id;
  }

  get thread(): Thread {
    const { key, row } = this.conversation;
    // What the flags of one run allow is not the thread's for good.
    const chosen = this.services.settings.lending?.access ? undefined : this.project?.access;
    const placement = { ...this.conversation.placement, access: chosen ?? this.#thread.placement?.access };
    // A title puts a thread in the list, which a label alone must not do for one that was only opened.
    const title = this.#thread.title && (row.label ?? this.#thread.title);
    return { ...this.#thread, key, placement, title, spent: this.usage.spent };
  }

  /** Only a thread that has a session of its own, and has not been used. */
  get mayChangeAgent(): boolean {
    const { id, title } = this.#thread;
    return threadIdOfKey(this.conversation.key) === id && !title && !this.#hasTurns;
  }

  noteTurn(): void {
    this.#hasTurns = true;
  }

  /** Saves the thread as it now stands, with these changes. */
  save(changes: Partial<Pick<Thread, "title" | "updatedAt">> = {}): void {
    if (this.#isClosed) return;
    const { title } = this.#thread = { ...this.#thread, ...changes };
    const { thread, services: { ledger } } = this;
    ledger.saveThread(thread);
    if (thread.title && thread.title !== title) ledger.renameThread(thread.id, thread.title);
    this.#thread = thread;
  }

  close(): void {
    this.save();
    this.#isClosed = true;
  }
}
