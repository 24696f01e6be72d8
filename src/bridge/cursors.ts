/** Tells a client that declares cursors where it can fork: before each prompt. A cursor's id is its turn's. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import { dialectOf } from "../gateway/dialect.ts";
import type { Gateway } from "../gateway/gateway.ts";
import { hasModelOutput } from "../thread/reconcile.ts";
import type { TurnListener } from "../thread/runner.ts";
import type { Snapshot } from "../thread/state.ts";
import type { TurnEvent } from "../turn/events.ts";
import type { Editor } from "../acp/editor.ts";
import type { OwnTurn } from "./turn_listeners.ts";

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
  /** During a replay: the turns that the gateway has. One that only the ledger has is no place to fork. */
  #stored: Set<string> | undefined;

  constructor(private readonly editor: Editor, private readonly gateway: Gateway) {
    if (editor.capabilities.session?.cursors) editor.onUpdate((update) => this.#note(update));
  }

  /** The editor's own prompt has no id, so its cursor hangs on what came before. The very first has nothing there. */
  beforeOwn({ id, prompt, joins }: OwnTurn, listener: TurnListener): TurnListener {
    const anchor = this.#end;
    return !anchor || joins ? listener : watched(listener, (event) => {
      if (hasModelOutput([{ type: "turn_started", prompt }, event])) this.#offer(id, anchor);
    });
  }

  async duringReplay(snapshot: Snapshot | undefined, replay: () => Promise<void>): Promise<void> {
    this.#stored = new Set(snapshot?.turns.map(({ id }) => id));
    await replay();
    this.#stored = undefined;
  }

  /** For a turn whose prompt the editor is about to be shown. */
  beforeOther(turnId: string, listener: TurnListener): TurnListener {
    if (!this.editor.capabilities.session?.cursors || this.#stored?.has(turnId) === false) return listener;
    return watched(listener, (event) => {
      if (event.type === "turn_started" && event.prompt.length > 0) this.#awaited.set(`${turnId}:user`, turnId);
    });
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
    if (turnId) this.#offer(turnId, { ...message, position: "before" });
  }

  #offer(cursorId: string, anchor: acp.CursorAnchor): void {
    const { hello } = this.gateway;
    if (this.#offered.has(cursorId) || !hello || !dialectOf(hello).branchesSessions) return;
    this.#offered.add(cursorId);
    this.editor.update({ sessionUpdate: "cursor_update", cursorId, capabilities: { fork: {} }, anchor });
  }
}

type Chunk = Extract<acp.SessionUpdate, { sessionUpdate: keyof typeof MESSAGE_TYPES }>;

const isChunk = (update: acp.SessionUpdate): update is Chunk => update.sessionUpdate in MESSAGE_TYPES;

function watched(listener: TurnListener, watch: (event: TurnEvent) => void): TurnListener {
  return {
    ...listener,
    show(event) {
      watch(event);
      listener.show(event);
    },
  };
}
