/** Stops all that belongs to one turn and nothing else, as soon as the gateway can be reached. */
import { pause } from "../../waiting.ts";
import { dialectOf } from "../dialect.ts";
import type { Gateway } from "../gateway.ts";
import type { Child } from "../tools/results.ts";
import { readActivity, readTurnsFrom } from "./history.ts";
import { endingOfRows } from "./rows.ts";
import { answersChild, stopChildren } from "./subagents.ts";
import { TurnReader } from "./turn_reader.ts";
import { RESUME_PATIENCE_MS } from "./verdict.ts";

const POLL_MS = 500;

export interface UnwantedTurn {
  id: string;
  sessionKey: string;
  runIds: string[];
  children: Child[];
  /** It may have runs and subagents that nobody has seen: events were missed, or it goes on under another id. */
  hasUnseenWork: boolean;
}

export async function stopTurn(gateway: Gateway, turn: UnwantedTurn): Promise<void> {
  const { sessionKey } = turn;
  await Promise.all(turn.runIds.map((runId) => gateway.deliver("chat.abort", { sessionKey, runId })));
  await gateway.persist(() => stopChildren(gateway, sessionKey, turn.children));
  if (!turn.hasUnseenWork && turn.children.length === 0) return;
  const deadline = Date.now() + RESUME_PATIENCE_MS;
  while (!await gateway.persist(() => stopUnseenWork(gateway, turn)) && Date.now() < deadline) await pause(POLL_MS);
}

/** False while a run of the turn may yet begin. */
async function stopUnseenWork(gateway: Gateway, { id, sessionKey }: UnwantedTurn): Promise<boolean> {
  const { runId, busy, interrupted, queuedRunIds } = await readActivity(gateway, sessionKey);
  const [turn, laterTurn] = await readTurnsFrom(gateway, sessionKey, id);
  if (!turn) return !queuedRunIds.includes(id);
  const reader = new TurnReader(() => "");
  reader.stored(turn.rows);
  const children = [...reader.children.values()];
  await stopChildren(gateway, sessionKey, children);

  const isUnanswered = !laterTurn && !endingOfRows(turn.rows);
  if (runId && (isUnanswered || children.some((child) => answersChild(runId, child)))) {
    await gateway.call("chat.abort", { sessionKey, runId });
    return true;
  }
  return !isUnanswered || !(busy || interrupted && dialectOf(await gateway.ready()).resumesRuns);
}
