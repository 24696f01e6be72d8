/** The bridge's own words, in the best form that a client shows. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import { withLiteralWords } from "../../turn/markdown.ts";

export type Severity = "info" | "warning";

/** ACP's own update, thinking text, or a signed quotation for a client that folds thinking away. */
export type NoticeForm = "notice" | "thought" | "quotation";

export function noticeUpdates(text: string, severity: Severity, form: NoticeForm): acp.SessionUpdate[] {
  if (form === "notice") return [{ sessionUpdate: "notice", severity, title: text }];
  if (form === "thought") return [chunk("agent_thought_chunk", `\n[claw-acp] ${text}\n`)];
  const sign = severity === "warning" ? "⚠ " : "";
  const quotation = `> ${sign}**claw-acp:** ${withLiteralWords(text)}`;
  // An empty thought is not drawn, but ends the Markdown before it, even in the midst of a code block.
  const divider = () => chunk("agent_thought_chunk", "");
  return [divider(), chunk("agent_message_chunk", quotation), divider()];
}

function chunk(sessionUpdate: "agent_message_chunk" | "agent_thought_chunk", text: string): acp.SessionUpdate {
  return { sessionUpdate, messageId: crypto.randomUUID(), content: { type: "text", text: text.toWellFormed() } };
}
