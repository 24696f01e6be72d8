/** Tells a client that declares cursors where it can fork: before each prompt. A cursor's id is its turn's. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import { dialectOf } from "../gateway/dialect.ts";
import type { Gateway } from "../gateway/gateway.ts";
import type { Editor } from "../acp/editor.ts";

const MESSAGE_TYPES = {
  user_message_chunk: "user_message",
  agent_message_chunk: "agent_message",
  agent_thought_chunk: "agent_thought",
} as const;

export class Cursors {
  readonly #offered = new Set<string>();
  /** By the id of a prompt's message, the turn whose cursor follows once the editor has that message. */
  readonly #awaited = new Map<string, string>();
  /** After the last thing that the editor was sent. */
  #end: acp.CursorAnchor | undefined;

  constructor(private readonly editor: Editor, private readonly gateway: Gateway) {
    if (editor.capabilities.session?.cursors) editor.onUpdate((update) => this.#note(update));
  }

  /** Undefined at the very start, and for a client that declares no cursors. */
  get end(): acp.CursorAnchor | undefined {
    return this.#end;
  }

  /** For a turn on the gateway whose prompt the editor is about to be shown. */
  expect(turnId: string): void {
    if (this.editor.capabilities.session?.cursors) this.#awaited.set(`${turnId}:user`, turnId);
  }

  some(matches: (turnId: string) => boolean): boolean {
    return [...this.#awaited.values(), ...this.#offered].some(matches);
  }

  withdraw(isGone: (turnId: string) => boolean): void {
    for (const [messageId, turnId] of this.#awaited) if (isGone(turnId)) this.#awaited.delete(messageId);
    for (const cursorId of [...this.#offered].filter(isGone)) {
      this.#offered.delete(cursorId);
      this.editor.update({ sessionUpdate: "cursor_update", cursorId, capabilities: null });
    }
  }

  #note(update: acp.SessionUpdate): void {
    if (update.sessionUpdate === "tool_call") {
      this.#end = { type: "tool_call", toolCallId: update.toolCallId, position: "after" };
    }
    if (!isChunk(update) || !update.messageId) return;
    const message = { type: MESSAGE_TYPES[update.sessionUpdate], messageId: update.messageId };
    this.#end = { ...message, position: "after" };
    const turnId = this.#awaited.get(message.messageId);
    this.#awaited.delete(message.messageId);
    if (turnId) this.offer(turnId, { ...message, position: "before" });
  }

  offer(cursorId: string, anchor: acp.CursorAnchor): void {
    const { hello } = this.gateway;
    if (this.#offered.has(cursorId) || !hello || !dialectOf(hello).branchesSessions) return;
    this.#offered.add(cursorId);
    this.editor.update({ sessionUpdate: "cursor_update", cursorId, capabilities: { fork: {} }, anchor });
  }
}

type Chunk = Extract<acp.SessionUpdate, { sessionUpdate: keyof typeof MESSAGE_TYPES }>;

const isChunk = (update: acp.SessionUpdate): update is Chunk => update.sessionUpdate in MESSAGE_TYPES;
