import type { UserRequest } from "./approvals.ts";
import type { TurnReader } from "./turn_reader.ts";

/**
 * The ask as this turn's user should get it, tied to the tool call that it is about. Undefined for another turn's.
 * Gateway 2026.6.11 names neither run nor call, so there an open call of the same session has to stand for both.
 */
export function ownAsk(
  ask: UserRequest,
  sessionKey: string,
  reader: TurnReader,
  isOwnRun: (runId: string) => boolean,
): UserRequest | undefined {
  if (reader.children.values().some((child) => child.sessionKey === ask.sessionKey)) {
    return ask.is === "approval" ? { ...ask, toolCallId: undefined } : ask;
  }
  const open = reader.openCalls();
  if (ask.runId ? !isOwnRun(ask.runId) : ask.sessionKey !== sessionKey || open.length === 0) return undefined;
  if (ask.is === "questions") return ask;
  const named = ask.toolCallId && reader.shownId(ask.toolCallId);
  const match = open.find(([id, call]) => named ? id === named : ask.command && call.command?.line === ask.command);
  return { ...ask, toolCallId: match?.[0] };
}
