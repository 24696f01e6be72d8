/** Takes turns out of an open thread, and keeps the ledger and the cursors true when another client has. */
import { messageOf } from "../common/errors.ts";
import { Sequence } from "../common/waiting.ts";
import { checkMayRewind, hasOldBranch, rewindTo, stillRunning } from "../gateway/sessions/branches.ts";
import type { Conversation } from "../gateway/sessions/conversation.ts";
import { lastTurns, rewoundTurns } from "../thread/rewound.ts";
import { readTurns } from "../gateway/turns/history.ts";
import type { StoredTurn } from "../gateway/turns/rows.ts";
import type { Cursors } from "./cursors.ts";
import type { Services } from "./services.ts";

/** It names no one: after an outage, the rewind may be one of our own. */
const REWOUND = "This thread has been rewound, so the model no longer knows its latest turns. " +
  "Files are not restored. Reopen the thread to see what is left.";

export interface RewoundThread {
  id: string;
  conversation: Conversation;
  cursors: Cursors;
  isRunning(): boolean;
  warn(text: string): void;
}

export class Rewinds {
  readonly #work = new Sequence();
  /** The gateway gives a session a new id with each rewind, and tells even the client that asked for it. */
  #lastKnownId: string | undefined;

  constructor(private readonly services: Services, private readonly thread: RewoundThread) {}

  /** Gives the turns that it took. */
  rewind(count: number): Promise<StoredTurn[]> {
    const { services: { gateway, ledger }, thread: { id, conversation, cursors, isRunning } } = this;
    return this.#work.run(async () => {
      checkMayRewind(await gateway.ready());
      if (isRunning()) throw stillRunning();
      await conversation.learn();
      await conversation.refresh();
      const recorded = ledger.read(id).turns.map((turn) => turn.id);
      const { turns } = conversation.exists ? await readTurns(gateway, conversation.key) : { turns: [] };
      const { entryId, taken } = lastTurns(turns, count);
      await rewindTo(gateway, conversation.key, entryId);

      const takenIds = new Set(taken.map((turn) => turn.id));
      const cut = recorded.findIndex((turnId) => takenIds.has(turnId));
      const kept = new Set(turns.map((turn) => turn.id)).difference(takenIds);
      cursors.keepOnly(kept);
      await ledger.deleteTurns(id, cut < 0 ? [] : recorded.slice(cut).filter((turnId) => !kept.has(turnId)));
      await this.#restore();
      return taken;
    });
  }

  /** Takes out of the ledger what has been rewound elsewhere. Says whether there was any. */
  async reconcile(): Promise<boolean> {
    const { services: { gateway, ledger }, thread: { id, conversation, cursors } } = this;
    if (!conversation.exists || !await hasOldBranch(gateway, conversation.key)) return false;
    // In this order, whatever the ledger has of a turn is older than the rows.
    const recorded = ledger.read(id).turns;
    const history = await readTurns(gateway, conversation.key);
    const rewound = rewoundTurns(recorded, history, conversation.row.createdAt);
    cursors.keepOnly(new Set(history.turns.map((turn) => turn.id)));
    await ledger.deleteTurns(id, rewound);
    return rewound.length > 0;
  }

  /** `isCertain` where the gateway has told of a rewind. Otherwise one may have been missed, as during an outage. */
  follow({ isCertain }: { isCertain: boolean }): Promise<void> {
    const { services: { gateway, log }, thread: { conversation, warn } } = this;
    const look = async () => {
      await conversation.refresh();
      const { sessionId } = conversation.row;
      if (sessionId === this.#lastKnownId) return;
      if (await this.reconcile() || isCertain) warn(REWOUND);
      this.#lastKnownId = sessionId;
    };
    return gateway.withRetry(() => this.#work.run(look))
      .catch((error) => log(`cannot follow a rewind of ${conversation.key}: ${messageOf(error)}`));
  }

  /** It never fails, because a rewind that is reported as failed gets sent again, and takes further turns. */
  async #restore(): Promise<void> {
    const { services: { gateway, log }, thread: { conversation } } = this;
    try {
      await conversation.restore();
      this.#lastKnownId = conversation.row.sessionId;
    } catch {
      gateway.withRetry(() => conversation.restore())
        .catch((error) => log(`cannot restore ${conversation.key}: ${messageOf(error)}`));
    }
  }
}
