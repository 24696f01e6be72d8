/** The bridge's own words, in the best form that a client shows. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import { withLiteralWords } from "../turn/markdown.ts";
import type { NoticeForm } from "./clients.ts";
import { divider } from "./dividers.ts";

export type Severity = "info" | "warning";

export function noticeUpdates(text: string, severity: Severity, form: NoticeForm | "notice"): acp.SessionUpdate[] {
  if (form === "notice") return [{ sessionUpdate: "notice", severity, title: text }];
  if (form === "thought") return [chunk("agent_thought_chunk", `\n[claw-acp] ${text}\n`)];
  const sign = severity === "warning" ? "⚠ " : "";
  const quotation = `> ${sign}**claw-acp:** ${withLiteralWords(text)}`;
  if (form === "paragraph") return [chunk("agent_message_chunk", `\n\n${quotation}\n\n`)];
  return [divider(), chunk("agent_message_chunk", quotation), divider()];
}

function chunk(sessionUpdate: "agent_message_chunk" | "agent_thought_chunk", text: string): acp.SessionUpdate {
  return { sessionUpdate, messageId: crypto.randomUUID(), content: { type: "text", text: text.toWellFormed() } };
}
