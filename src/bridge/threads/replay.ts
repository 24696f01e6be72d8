/** Shows a thread's past again. */
import { type Ending, isEnding, type TurnEvent } from "../../turn/events.ts";
import type { Session } from "../session.ts";
import type { TurnView } from "../turn_view.ts";
import { datesOf } from "./merge.ts";
import type { Past, RemoteTurn } from "./past.ts";

const UNFINISHED: Ending = { type: "turn_cancelled" };

/** Gives the view of the last turn if that may still be running, for the session to go on with. */
export function replay(session: Session, { turns, complete, mayGoOn, notice }: Past): TurnView | undefined {
  if (notice) session.editor.notice(notice);
  const dates = datesOf(turns, Date.now());
  for (const [index, turn] of turns.entries()) {
    const { id, local, remote } = turn;
    const events = local?.events ?? [];
    const view = session.view(id, remote && dates[index]);
    const seenEnding = events.find(isEnding);
    // Storing again what a limit has pushed out would only push something else out.
    const fromGateway = { stored: !complete || seenEnding !== undefined };
    for (const event of eventsToTrust(events, remote)) view.show(event, { stored: true });
    for (const event of remote?.events ?? []) view.show(event, fromGateway);
    if (turn === turns.at(-1) && mayGoOn) return view;
    const ending = seenEnding ?? remote?.ending;
    session.showEnding(view, ending ?? UNFINISHED, ending ? fromGateway : { stored: true });
  }
}

/**
 * What the ledger contributes. Of a turn that completed, the gateway has everything and in the truer order, so then
 * only the prompt: the ledger has that as the editor sent it. Of a turn cut short, it may have words that the gateway lost.
 */
function eventsToTrust(events: TurnEvent[], remote: RemoteTurn | undefined): TurnEvent[] {
  const lostItsStart = events[0]?.type !== "turn_started";
  const completed = events.some(({ type }) => type === "turn_completed") && remote?.ending;
  if (remote && (lostItsStart || completed)) return events.filter(({ type }) => type === "turn_started");
  return events.filter((event) => !isEnding(event));
}
