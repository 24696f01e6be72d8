/** Reads a thread's past out of the ledger and the gateway together. */
import { agentOfKey } from "../../gateway/sessions/keys.ts";
import type { Child } from "../../gateway/tools/results.ts";
import { type Activity, mayResumeRunFrom, readActivity, readAllTurns } from "../../gateway/turns/history.ts";
import { endingOfRows, type StoredTurn, textOfRow } from "../../gateway/turns/rows.ts";
import { awaitsReport, isWorking, readChildOutcome, readTasks } from "../../gateway/turns/subagents.ts";
import { TurnReader } from "../../gateway/turns/turn_reader.ts";
import { RESUME_PATIENCE_MS } from "../../gateway/turns/verdict.ts";
import type { Thread } from "../../ledger/threads.ts";
import { type Ending, isEnding, type TurnEvent } from "../../turn/events.ts";
import type { Services } from "../services.ts";
import type { Session } from "../session.ts";
import { type Paired, pairTurns } from "./merge.ts";
import { withoutBridgeLines } from "./titles.ts";

/** A turn as the gateway has it. */
export interface RemoteTurn {
  id: string;
  at?: number;
  events: TurnEvent[];
  ending?: Ending;
  subagentsBusy: boolean;
}

type PastTurn = Paired<{ at: number; events: TurnEvent[] }, RemoteTurn>;

export interface Past {
  turns: PastTurn[];
  /** The ledger has lost none of the thread to a limit. */
  complete: boolean;
  /** The gateway may be at work on the last turn, or about to be. */
  mayGoOn: boolean;
  notice?: string;
}

const START_IS_GONE = "The start of this thread is gone: the ledger reached a limit, and the gateway no longer has it.";
const OFFLINE =
  "The gateway cannot be reached, so this is the thread as it is stored here. Reopen it later for the rest.";

export async function readPast(services: Services, session: Session): Promise<Past> {
  const { gateway, ledger } = services;
  const { key, exists } = session.conversation;
  // Activity first: a run that ends between the two reads is then followed, and found to have ended.
  const activity = exists ? await readActivity(gateway, key) : undefined;
  const remotes: RemoteTurn[] = [];
  for (const stored of exists ? await readAllTurns(gateway, key) : []) {
    remotes.push(await remoteTurnOf(services, session, stored));
  }
  const { complete, turns: locals } = ledger.read(session.thread.id);
  const turns = pairTurns(locals, remotes);
  const last = turns.at(-1);
  return {
    turns,
    complete,
    mayGoOn: !!activity && !!last && mayGoOn(services, key, activity, last),
    notice: complete || remotes.length > 0 ? undefined : START_IS_GONE,
  };
}

/** What the ledger alone has of a thread. One whose key lacks its agent cannot be placed without the gateway. */
export async function storedPast(
  { ledger }: Services,
  id: string,
): Promise<{ thread: Thread; past: Past } | undefined> {
  await ledger.ready();
  const thread = ledger.thread(id);
  if (!thread || !agentOfKey(thread.key)) return undefined;
  const { complete, turns: locals } = ledger.read(id);
  const turns = pairTurns(locals, [] as RemoteTurn[]);
  const last = turns.at(-1);
  return last && { thread, past: { turns, complete, mayGoOn: !wasSeenToEnd(last), notice: OFFLINE } };
}

function wasSeenToEnd({ local }: PastTurn): boolean {
  return local?.events.some(isEnding) ?? false;
}

function mayGoOn({ gateway }: Services, key: string, activity: Activity, turn: PastTurn): boolean {
  const { id, remote } = turn;
  // The ledger may have it as cancelled, where the cancel never reached the gateway.
  if (activity.runId === id) return true;
  if (wasSeenToEnd(turn)) return false;
  if (remote?.subagentsBusy || (activity.busy && !remote?.ending)) return true;
  const wasCutShort = activity.interrupted && remote?.at !== undefined && remote.ending?.type !== "turn_completed";
  const isResuming = Date.now() - gateway.startedAt < RESUME_PATIENCE_MS;
  return wasCutShort && isResuming && mayResumeRunFrom(gateway, key, remote.at!);
}

async function remoteTurnOf(services: Services, session: Session, stored: StoredTurn): Promise<RemoteTurn> {
  const { id, prompt, rows } = stored;
  const text = prompt ? withoutBridgeLines(textOfRow(prompt)) : "";
  const reader = new TurnReader((tool) => session.rootOf(tool));
  const told = reader.stored(rows);
  const { outcomes, busy } = await readChildren(services, session.conversation.key, [...reader.children.values()]);
  return {
    id,
    at: prompt?.timestamp,
    events: [{ type: "turn_started", prompt: text ? [{ type: "text", text }] : [] }, ...told, ...outcomes],
    ending: endingOfRows(rows),
    subagentsBusy: busy,
  };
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
