import { inlineCode } from "../../turn/markdown.ts";
import type { AgentSession } from "./records.ts";

/** Tells a chat the ids by which a closed session can go on, here or in the agent's own terminal. */
export function closingWords({ id, agentSessionId }: AgentSession): string {
  const own = agentSessionId ? `, and the agent's own is ${inlineCode(agentSessionId)}` : "";
  return `The session is closed. Its id is ${inlineCode(id)}${own}.`;
}
