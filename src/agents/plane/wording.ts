/** The words about a session that chats, the command line and the attached editor share. */
import type { TurnEvent } from "../../turn/events.ts";
import { inlineCode } from "../../turn/markdown.ts";
import { changesText } from "../changes/changes.ts";
import { worktreeText } from "../changes/worktrees.ts";
import type { AgentSession, StoredEvent } from "./records.ts";

export function displayName({ id, agentId, label }: Pick<AgentSession, "id" | "agentId" | "label">): string {
  return `${agentId} (${label ?? id})`;
}

export function queuedText(ahead: number): string {
  return `Queued behind ${ahead} ${ahead === 1 ? "task" : "tasks"}.`;
}

/** Tells a chat the ids by which a closed session can go on, here or in the agent's own terminal. */
export function closingWords({ id, agentSessionId, worktree }: AgentSession): string {
  const own = agentSessionId ? `, and the agent's own is ${inlineCode(agentSessionId)}` : "";
  return `The session is closed. Its id is ${inlineCode(id)}${own}.${
    worktree ? ` ${worktreeText(worktree, inlineCode)}` : ""
  }`;
}

/** A stored event as one of its turn, for whoever watches the run outside a chat. */
export function asTurnEvent({ event, conversation }: StoredEvent): TurnEvent | undefined {
  switch (event.type) {
    case "note":
      return { type: "status", text: event.text };
    case "permission_asked":
    case "question_asked":
      return {
        type: "status",
        text: `Asking ${conversation ? "in its conversation" : "in the attached editor"}: ${event.title}`,
      };
    case "changes":
      return { type: "status", text: changesText(event.changes) };
    case "request_closed":
    case "stop_requested":
    case "outcome":
    case "undone":
    case "unbound":
      return undefined;
    default:
      return event;
  }
}
