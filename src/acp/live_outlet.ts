/** The way to the editor for turns that it did not ask for. It holds their updates until the client can draw them. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import type { ForeignTurns } from "./clients.ts";
import type { Editor } from "./editor.ts";
import type { Outlet } from "./turn_view.ts";

export const MOST_HELD_CHARS = 4 * 2 ** 20;
/** A client needs a moment after its prompt is answered before it counts as idle. */
const IDLE_AFTER_MS = 250;
const OVERFLOWED = "More has happened in this thread than could be kept for this editor. Reopen the thread to see it.";
const RULE = { sessionUpdate: "agent_message_chunk", content: { type: "text", text: "\n\n---\n\n" } } as const;

export class LiveOutlet implements Outlet {
  #held: acp.SessionUpdate[] = [];
  #heldChars = 0;
  #prompts = 0;
  #openTurns = 0;
  #isPushing = false;
  /** Updates have gone out inside the client's own prompt, whose answer it would join to them. */
  #needsRule = false;
  /** The user has interrupted a push, and gets no other until its turns have ended. */
  #isPushRefused = false;
  #idleTimer: ReturnType<typeof setTimeout> | undefined;
  #answerable = Promise.withResolvers<void>();

  constructor(private readonly editor: Editor, private readonly form: ForeignTurns) {}

  /** Whether a prompt can be sent as a user's message, and not as a quotation. */
  get takesUserMessages(): boolean {
    return this.form === "direct" || this.form === "push";
  }

  /** Whether an update that is given now reaches the editor now. */
  get isOpen(): boolean {
    if (this.form === "direct") return true;
    if (this.form === "next_prompt") return this.#prompts > 0;
    return this.#prompts === 0 && this.#idleTimer === undefined && !this.#isPushRefused;
  }

  /** Resolves once the client would answer a request. */
  answerable(): Promise<void> {
    return this.form === "next_prompt" && !this.isOpen ? this.#answerable.promise : Promise.resolve();
  }

  update(update: acp.SessionUpdate): void {
    if (this.isOpen) {
      if (this.form === "push" && !this.#isPushing) this.editor.beginPush();
      this.#isPushing = this.form === "push";
      this.#needsRule = this.form === "next_prompt";
      return this.editor.update(update);
    }
    this.#heldChars += JSON.stringify(update).length;
    if (this.#heldChars <= MOST_HELD_CHARS) this.#held.push(update);
  }

  /** A warning that belongs to no turn. */
  tell(text: string): void {
    using _turn = this.turn();
    this.#warn(text);
  }

  /** Lasts from a foreign turn's start to its end. */
  turn(): Disposable {
    this.#openTurns++;
    return {
      [Symbol.dispose]: () => {
        if (--this.#openTurns === 0) this.#isPushRefused = false;
        this.#flush();
      },
    };
  }

  /** Lasts as long as one of the editor's own prompts. */
  prompt(): Disposable {
    this.#prompts++;
    this.#endPush();
    this.#flush();
    this.#answerable.resolve();
    this.#answerable = Promise.withResolvers();
    return {
      [Symbol.dispose]: () => {
        this.#prompts--;
        clearTimeout(this.#idleTimer);
        this.#idleTimer = setTimeout(() => {
          this.#idleTimer = undefined;
          this.#flush();
        }, IDLE_AFTER_MS);
      },
    };
  }

  /** Gives the user the input line back, which a push keeps busy. */
  interrupt(): void {
    this.#isPushRefused ||= this.#isPushing;
    this.#endPush();
  }

  close(): void {
    clearTimeout(this.#idleTimer);
    this.#endPush();
    this.#held = [];
  }

  #warn(text: string): void {
    for (const update of this.editor.noticeOf(text, "warning")) this.update(update);
  }

  #flush(): void {
    if (!this.isOpen) return;
    const hasOverflowed = this.#heldChars > MOST_HELD_CHARS;
    this.#heldChars = 0;
    for (const update of this.#held.splice(0)) this.update(update);
    if (hasOverflowed) this.#warn(OVERFLOWED);
    if (this.#openTurns > 0) return;
    this.#endPush();
    if (this.#needsRule) this.editor.update(RULE);
    this.#needsRule = false;
  }

  #endPush(): void {
    if (this.#isPushing) this.editor.endPush();
    this.#isPushing = false;
  }
}
