/** Takes turns out of an open thread, and keeps the ledger and the cursors true when another client has. */
import { messageOf } from "../common/errors.ts";
import { Sequence, within } from "../common/waiting.ts";
import { checkMayRewind, hasOldBranch, rewindTo, stillRunning } from "../gateway/sessions/branches.ts";
import { lastTurns, nthLastPrompt } from "../thread/rewound.ts";
import { asShown, reconcile } from "../thread/reconcile.ts";
import { type History, toStart } from "../thread/transcript.ts";
import type { StoredTurn } from "../gateway/turns/stored_turns.ts";
import type { SessionParts } from "./session_parts.ts";

/** It names no one: after an outage, the rewind may be one of our own. */
const REWOUND = "This thread has been rewound, so the model no longer knows its latest turns. " +
  "Files are not restored. Reopen the thread to see what is left.";

const LONGEST_DOUBT_MS = 30_000;

export class Rewinds {
  readonly #work = new Sequence();
  /** The gateway gives a session a new id with each rewind, and tells even the client that asked for it. */
  #lastKnownId: string | undefined;

  constructor(private readonly session: SessionParts) {
    this.#lastKnownId = session.conversation.sessionId;
  }

  /** Gives the turns that it took. */
  rewind(count: number): Promise<StoredTurn[]> {
    const { services: { gateway, ledger }, record: { id }, conversation, transcript, cursors, runner } = this.session;
    return this.#work.run(async () => {
      checkMayRewind(await gateway.ready());
      if (runner.has("own", "reloaded", "foreign")) throw stillRunning();
      await conversation.learn();
      await conversation.refresh();
      const recorded = ledger.read(id).turns.map((turn) => turn.id);
      const { turns } = conversation.exists ? await transcript.read((all) => nthLastPrompt(all, count)) : { turns: [] };
      const { entryId, taken } = lastTurns(turns, count);
      await rewindTo(gateway, conversation.key, entryId, () => this.#isSeenToBeGone(taken[0]!.id));

      const takenIds = new Set(taken.map((turn) => turn.id));
      const kept = new Set(transcript.known.map((turn) => turn.id)).difference(takenIds);
      const cut = recorded.findIndex((turnId) => takenIds.has(turnId));
      cursors.withdraw((turnId) => takenIds.has(turnId));
      await ledger.deleteTurns(id, cut < 0 ? [] : recorded.slice(cut).filter((turnId) => !kept.has(turnId)));
      await this.#restore();
      return taken;
    });
  }

  /** Gives what `read` does, which is all of the session, once the ledger lacks what has been rewound elsewhere. */
  async reconcile<Whole extends History>(
    read: () => Promise<Whole>,
    { isKnownToBranch = false } = {},
  ): Promise<Whole & { wasRewound: boolean }> {
    const { services: { gateway, ledger }, record: { id }, conversation, cursors, runner } = this.session;
    await runner.shown();
    // In this order, whatever the ledger has of a turn is older than the rows.
    const recorded = ledger.read(id).turns.map(asShown);
    const [history] = await Promise.all([read(), conversation.learn()]);
    this.#lastKnownId ??= conversation.sessionId;
    const kept = new Set(history.turns.map((turn) => turn.id));
    const isGone = (turnId: string) => !kept.has(turnId);
    const lacksTurns = cursors.some(isGone) ||
      recorded.some(({ id, progress }) => isGone(id) && (progress === "stored" || progress === "answered"));
    // The gateway starts a thread of its own to list branches, which takes it about a second.
    const hasBranches = lacksTurns && (isKnownToBranch || await hasOldBranch(gateway, conversation.key));
    const pairs = hasBranches ? reconcile(recorded, history, conversation.row.createdAt ?? 0) : [];
    const rewound = pairs.flatMap(({ id, isRewound }) => isRewound ? id : []);
    if (hasBranches) cursors.withdraw(isGone);
    if (rewound.length > 0) await ledger.deleteTurns(id, rewound);
    return { ...history, wasRewound: rewound.length > 0 };
  }

  /** `isCertain` where the gateway has told of a rewind. Otherwise one may have been missed, as during an outage. */
  follow({ isCertain }: { isCertain: boolean }): Promise<void> {
    const { services: { gateway, log }, conversation, transcript, live } = this.session;
    const look = async () => {
      await conversation.refresh();
      const { sessionId } = conversation.row;
      if (sessionId === this.#lastKnownId) return;
      const isKnownToBranch = conversation.exists && await hasOldBranch(gateway, conversation.key);
      const read = () => transcript.read(toStart);
      const wasRewound = isKnownToBranch && (await this.reconcile(read, { isKnownToBranch })).wasRewound;
      transcript.shrink();
      if (wasRewound || isCertain) live?.tell(REWOUND);
      this.#lastKnownId = sessionId;
    };
    return gateway.withRetry(() => this.#work.run(look))
      .catch((error) => log(`cannot follow a rewind of ${conversation.key}: ${messageOf(error)}`));
  }

  /** False also if the gateway is not back soon. */
  async #isSeenToBeGone(turnId: string): Promise<boolean> {
    const { services: { gateway, graceMs }, conversation, transcript } = this.session;
    let isGone = false;
    const look = async () => {
      await conversation.refresh();
      isGone = !await transcript.turn(turnId);
    };
    await within(Math.min(graceMs, LONGEST_DOUBT_MS), gateway.withRetry(look));
    return isGone;
  }

  /** It never fails, because a rewind that is reported as failed gets sent again, and takes further turns. */
  async #restore(): Promise<void> {
    const { services: { gateway, log }, conversation } = this.session;
    try {
      await conversation.restore();
      this.#lastKnownId = conversation.row.sessionId;
    } catch {
      gateway.withRetry(() => conversation.restore())
        .catch((error) => log(`cannot restore ${conversation.key}: ${messageOf(error)}`));
    }
  }
}
