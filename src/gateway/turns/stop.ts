/** Stops all that belongs to one turn and nothing else, as soon as the gateway can be reached. */
import * as z from "zod";
import { pause } from "../../common/waiting.ts";
import type { Gateway } from "../gateway.ts";
import type { Child } from "../tools/results.ts";
import { mayResumeRunFrom, readActivity, readTurnsFrom } from "./history.ts";
import { endingOfRows } from "./rows.ts";
import { answersChild, stopChildren } from "./subagents.ts";
import { TurnReader } from "./turn_reader.ts";
import { RESUME_PATIENCE_MS } from "./verdict.ts";

const POLL_MS = 500;
const abortedSomething = z.object({ aborted: z.literal(true) });

export interface UnwantedTurn {
  id: string;
  beganAt: number;
  sessionKey: string;
  runIds: string[];
  children: Child[];
  /** It may have runs and subagents that nobody has seen: events were missed, or it goes on under another id. */
  hasUnseenWork: boolean;
}

export async function stopTurn(gateway: Gateway, turn: UnwantedTurn): Promise<void> {
  const { sessionKey } = turn;
  const replies = await Promise.all(
    turn.runIds.map((runId) => gateway.callWithRetry("chat.abort", { sessionKey, runId })),
  );
  const wasRunning = replies.some((reply) => abortedSomething.safeParse(reply).success);
  await gateway.withRetry(() => stopChildren(gateway, sessionKey, turn.children));
  if (!turn.hasUnseenWork && turn.children.length === 0) return;
  const deadline = Date.now() + RESUME_PATIENCE_MS;
  const tryToStop = () => stopUnseenWork(gateway, turn, wasRunning);
  while (!await gateway.withRetry(tryToStop) && Date.now() < deadline) await pause(POLL_MS);
}

/** False while a run of the turn may yet begin. Once its own run was stopped, an unknown one is someone else's. */
async function stopUnseenWork(gateway: Gateway, unwanted: UnwantedTurn, wasRunning: boolean): Promise<boolean> {
  const { id, beganAt, sessionKey } = unwanted;
  const { runId, busy, interrupted, queuedRunIds } = await readActivity(gateway, sessionKey);
  const [turn, laterTurn] = await readTurnsFrom(gateway, sessionKey, id);
  if (!turn) return !queuedRunIds.includes(id);
  const reader = new TurnReader(() => "");
  reader.stored(turn.rows);
  const children = [...reader.children.values()];
  await stopChildren(gateway, sessionKey, children);

  const isUnanswered = !wasRunning && !laterTurn && !endingOfRows(turn.rows);
  if (runId && (isUnanswered || children.some((child) => answersChild(runId, child)))) {
    await gateway.call("chat.abort", { sessionKey, runId });
    return true;
  }
  return !isUnanswered || !(busy || interrupted && mayResumeRunFrom(gateway, sessionKey, beganAt));
}
