/** The words about a session that chats and the desk share. */
import { inlineCode } from "../../turn/markdown.ts";
import type { AgentSession } from "./records.ts";

export function displayName({ id, agentId, label }: Pick<AgentSession, "id" | "agentId" | "label">): string {
  return `${agentId} (${label ?? id})`;
}

export function queuedText(ahead: number): string {
  return `Queued behind ${ahead} ${ahead === 1 ? "task" : "tasks"}.`;
}

/** Tells a chat the ids by which a closed session can go on, here or in the agent's own terminal. */
export function closingWords({ id, agentSessionId }: AgentSession): string {
  const own = agentSessionId ? `, and the agent's own is ${inlineCode(agentSessionId)}` : "";
  return `The session is closed. Its id is ${inlineCode(id)}${own}.`;
}
