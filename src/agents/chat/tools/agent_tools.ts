/** Offers the `agent_*` tools to the gateway's agent, through the plugin, for as long as the server runs. */
import { type Check, runCheck } from "../../../common/checks.ts";
import { messageOf } from "../../../common/errors.ts";
import { isUnknownMethod } from "../../../gateway/link/frames.ts";
import { ServedCalls } from "../../../gateway/plugin/served_calls.ts";
import { outdatedPlugin } from "../../../gateway/plugin/status.ts";
import { OFFER, OFFER_RESULT } from "../../../plugin/protocol.ts";
import type { Chats } from "../chats.ts";
import type { ChatContext } from "../context.ts";
import { ThreadSpawns } from "./thread_spawns.ts";
import { offeredTools, serveTool } from "./tools.ts";

/** How long a call waits for a server whose line has dropped. */
const GRACE_MS = 30_000;

export class AgentTools implements Disposable {
  readonly #context: ChatContext;
  readonly #calls: ServedCalls;
  readonly #listening: Disposable;

  constructor(chats: Chats) {
    const { gateway, plane, log } = this.#context = chats.context;
    const threads = new ThreadSpawns(chats.context, chats.binder);
    this.#calls = new ServedCalls(
      chats.context,
      { attach: OFFER, result: OFFER_RESULT },
      ({ toolCallId, sessionKey, args }) =>
        serveTool(chats.context, threads, { callId: toolCallId, sessionKey, params: args })
          .catch((error) => Promise.reject(new Error(plane.store.mask(messageOf(error))))),
    );
    chats.onEachConnection("offer the tools", () => this.#offer());
    chats.onEachConnection("make the threads that are owed", () => threads.resume());
    // A plugin that has been replaced knows of no offer, and the connection outlasts that.
    this.#listening = gateway.listen({
      onEvent: ({ event }) => {
        if (event !== "plugins.changed") return;
        gateway.withRetry(() => this.#offer()).catch((error) => log(`cannot offer the tools: ${messageOf(error)}`));
      },
    });
  }

  check(): Promise<Check> {
    return runCheck("tools", () => this.#offer().then(() => "The gateway's agent has the agent_* tools."));
  }

  [Symbol.dispose](): void {
    this.#listening[Symbol.dispose]();
    void this.#calls.end();
  }

  async #offer(): Promise<void> {
    await this.#calls.attach({ tools: offeredTools(this.#context.config), graceMs: GRACE_MS }).catch((error) => {
      throw isUnknownMethod(error) ? outdatedPlugin() : error;
    });
  }
}
