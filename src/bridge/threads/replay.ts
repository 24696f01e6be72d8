/** Shows a thread's past again, out of the ledger and the gateway together. */
import type { Child } from "../../gateway/tools/results.ts";
import { readActivity, readAllTurns } from "../../gateway/turns/history.ts";
import { endingOfRows, type StoredTurn, textOfRow } from "../../gateway/turns/rows.ts";
import { awaitsReport, isWorking, readChildOutcome, readTasks } from "../../gateway/turns/subagents.ts";
import { TurnReader } from "../../gateway/turns/turn_reader.ts";
import type { LedgerTurn } from "../../ledger/events.ts";
import { type Ending, isEnding, type TurnEvent } from "../../turn/events.ts";
import type { Services } from "../services.ts";
import type { Session } from "../session.ts";
import type { TurnView } from "../turn_view.ts";
import { pairTurns } from "./merge.ts";
import { withoutBridgeLines } from "./titles.ts";

const UNFINISHED: Ending = { type: "turn_cancelled" };

/** Gives the view of the last turn if that is still running, for the session to go on with. */
export async function replay(services: Services, session: Session): Promise<TurnView | undefined> {
  const { gateway, ledger } = services;
  const { key, exists } = session.conversation;
  // Activity first: a run that ends between the two reads is then followed, and found to have ended.
  const activity = exists ? await readActivity(gateway, key) : undefined;
  const remotes = exists ? await readAllTurns(gateway, key) : [];
  const { complete, turns: locals } = ledger.read(session.thread.id);
  if (!complete && remotes.length === 0) {
    session.editor.notice(
      "The start of this thread is gone: the ledger reached a limit, and the gateway no longer has it.",
    );
  }

  const turns = pairTurns(locals, remotes);
  for (const turn of turns) {
    const { id, local, remote } = turn;
    const view = session.view(id, remote?.prompt?.timestamp);
    const seenEnding = local?.events.find(isEnding);
    // Storing again what a limit has pushed out would only push something else out.
    const fromGateway = { stored: !complete || seenEnding !== undefined };
    for (const event of eventsToTrust(local, remote)) view.show(event, { stored: true });
    let subagentsBusy = false;
    if (remote) {
      const reader = new TurnReader((tool) => session.rootOf(tool));
      for (const event of [...promptOf(remote), ...reader.stored(remote.rows)]) view.show(event, fromGateway);
      const children = await readChildren(services, key, [...reader.children.values()]);
      for (const event of children.outcomes) view.show(event, fromGateway);
      subagentsBusy = children.busy;
    }
    const ending = seenEnding ?? (remote && endingOfRows(remote.rows));
    const running = subagentsBusy || (activity?.busy && (!ending || activity.runId === id));
    if (turn === turns.at(-1) && !seenEnding && running) return view;
    session.showEnding(view, ending ?? UNFINISHED, ending ? fromGateway : { stored: true });
  }
}

/**
 * What the ledger contributes. Of a turn that completed, the gateway has everything and in the truer order, so then
 * only the prompt: the ledger has that as the editor sent it. Of a turn cut short, it may have words that the gateway lost.
 */
function eventsToTrust(local: LedgerTurn<TurnEvent> | undefined, remote: StoredTurn | undefined): TurnEvent[] {
  const events = local?.events ?? [];
  const lostItsStart = events[0]?.type !== "turn_started";
  const completed = events.some(({ type }) => type === "turn_completed") && remote && endingOfRows(remote.rows);
  if (remote && (lostItsStart || completed)) return events.filter(({ type }) => type === "turn_started");
  return events.filter((event) => !isEnding(event));
}

function promptOf({ prompt }: StoredTurn): TurnEvent[] {
  const text = prompt ? withoutBridgeLines(textOfRow(prompt)) : "";
  return [{ type: "turn_started", prompt: text ? [{ type: "text", text }] : [] }];
}

async function readChildren({ gateway }: Services, parentKey: string, children: Child[]) {
  if (children.length === 0) return { outcomes: [], busy: false };
  const tasks = await readTasks(gateway, parentKey);
  const ended = children.filter(({ runId }) => !isWorking(tasks.get(runId)));
  return {
    outcomes: await Promise.all(ended.map((child) => readChildOutcome(gateway, child, tasks.get(child.runId)))),
    busy: ended.length < children.length || ended.some(({ runId }) => awaitsReport(tasks.get(runId))),
  };
}
