/** Waiting for the server's work, by reading what it stores. */
import type { Worktree } from "../../agents/changes/worktrees.ts";
import { openPlaneDatabase } from "../../agents/plane/schema.ts";
import { Store } from "../../agents/plane/store.ts";
import { asTurnEvent } from "../../agents/plane/wording.ts";
import { whileServed } from "../../agents/server/mailbox.ts";
import { Failure } from "../../common/errors.ts";
import { type Ending, isEnding, type TurnEvent } from "../../turn/events.ts";

export function followRun(directory: string, runId: string, show: (event: TurnEvent) => void): Promise<Ending> {
  let seen = 0;
  return watchStore(directory, (store) => {
    if (!store.run(runId)) {
      throw new Failure("not_found", "That run was deleted with its closed session.", "Give a new --key.");
    }
    for (const stored of store.eventsOfRun(runId, seen)) {
      seen = stored.seq;
      const event = asTurnEvent(stored);
      if (!event) continue;
      show(event);
      if (isEnding(event)) return event;
    }
  });
}

/** Until a closing session is closed, it keeps its label, and what becomes of its worktree is not known. */
export async function closedIfClosing(directory: string, sessionId: string): Promise<{ worktree?: Worktree | null }> {
  return await watchStore(directory, (store) => {
    const session = store.session(sessionId);
    return (!session?.closing || session.state === "closed") && { worktree: session?.worktree };
  });
}

async function watchStore<Found>(directory: string, look: (store: Store) => Found | false | undefined): Promise<Found> {
  using db = openPlaneDatabase(directory);
  const store = new Store(db, (text) => text);
  return await whileServed(directory, "Start it, and see the session's status.", () => look(store));
}
