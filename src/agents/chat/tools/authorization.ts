/**
 * Decides which senders are allowed, and whether a tool call is served. No I/O. Any client can forge a call's id and session key,
 * so they only say where to look: the session's stored rows have to show the call, still open, and who asked.
 * @module
 */
import { isCallThrough, isWrapper, unwrapCall } from "../../../gateway/tools/tool_search.ts";
import { isControl } from "../inbound/control_words.ts";
import { type ChatRow, isUserRow, type UserChatRow } from "../rows.ts";

export type Authorization<Tool> =
  /** `key` is the same for every copy of one stored call. */
  | { served: true; tool: Tool; key: string; asker: UserChatRow }
  | { served: false; reason: string };

export function isAllowedSender(
  { isOwner, origin }: { isOwner: boolean; origin?: { sender: string } },
  allowSenders: readonly string[],
): boolean {
  return isOwner || allowSenders.some((listed) => listed.toLowerCase() === origin?.sender.toLowerCase());
}

export function authorizeCall<Tool extends string>(
  { callId = "", sessionKey = "" }: { callId?: string; sessionKey?: string },
  rows: readonly ChatRow[],
  { tools, allowSenders }: { tools: readonly Tool[]; allowSenders: readonly string[] },
): Authorization<Tool> {
  const refused = (reason: string): Authorization<Tool> => ({ served: false, reason });
  if (/^agent:[^:]+:(subagent|cron):/.test(sessionKey)) return refused("A subagent or a scheduled job cannot ask.");

  const at = rows.findLastIndex((row) => row.role === "assistant" && row.calls.length > 0);
  const row = rows[at];
  const unseen = refused("The session's stored messages show no such open call.");
  if (row?.role !== "assistant") return unseen;
  const call = row.calls.find(({ id, name }) => isWrapper(name) ? isCallThrough(id, callId) : id === callId);
  if (!call || rows.slice(at).some((later) => later.role === "toolResult" && later.toolCallId === call.id)) {
    return unseen;
  }
  const called = unwrapCall(call.name, call.arguments).name;
  const tool = tools.find((name) => called === name);
  if (!tool) return unseen;

  const turn = askersOf(rows.slice(0, at));
  // Otherwise an agent's output could start one agent after another, with no person asking.
  if (turn.at(-1)?.isReport) return refused("A coding agent's outcome is no request. Ask the user first.");
  const askers = turn.filter(({ isReport }) => !isReport);
  const asker = askers.at(-1);
  if (!asker || !isAllowedSender(asker, allowSenders)) {
    return refused("Only the gateway's owners, and the senders in acp.allowSenders, may use coding agents.");
  }
  if (!askers.every((each) => isAllowedSender(each, allowSenders))) {
    return refused("Someone who may not use coding agents also wrote in this turn. The user has to ask again.");
  }
  // It asks nothing of the model, which would be acting on what others wrote before, or doing the same twice.
  if (isControl(asker.text)) return refused('A message that begins with "/agent" is already dealt with. Do nothing.');
  return { served: true, tool, key: `call ${sessionKey} ${row.timestamp} ${call.id}`, asker };
}

/** Whether `rows` reach back to before the latest turn. */
export function holdsWholeTurn(rows: readonly ChatRow[]): boolean {
  return turnStart(rows) > 0;
}

/** Everyone who has spoken in the latest turn: a message can be steered into a run that another began. */
function askersOf(rows: readonly ChatRow[]): UserChatRow[] {
  return rows.slice(turnStart(rows)).filter(isUserRow);
}

function turnStart(rows: readonly ChatRow[]): number {
  const before = rows.slice(0, rows.findLastIndex(isUserRow) + 1);
  return before.findLastIndex(isFinalAnswer) + 1;
}

function isFinalAnswer(row: ChatRow): boolean {
  return row.role === "assistant" && row.calls.length === 0;
}
