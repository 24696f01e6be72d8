/** The bridge's own words, in the best form that a client shows, and the dividers that set messages apart. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import { withLiteralWords } from "../turn/markdown.ts";
import type { NoticeForm } from "./clients.ts";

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

type Message = Extract<acp.SessionUpdate, { sessionUpdate: "user_message_chunk" | "agent_message_chunk" }>;

/** An empty thought is not drawn, but ends the Markdown before it, even in the midst of a code block. */
export function divider(): acp.SessionUpdate {
  return { sessionUpdate: "agent_thought_chunk", messageId: crypto.randomUUID(), content: { type: "text", text: "" } };
}

/** Keeps messages apart for a client that runs them together whatever their ids. */
export class Dividers {
  /** The last chunk of a message, unless a thought or a tool call has come after it. */
  #last: Message | undefined;

  /** Takes every update, in order, and gives what must be sent ahead of it. */
  before(update: acp.SessionUpdate): acp.SessionUpdate[] {
    const kind = update.sessionUpdate;
    if (kind === "agent_thought_chunk" || kind === "tool_call") this.#last = undefined;
    if (kind !== "user_message_chunk" && kind !== "agent_message_chunk") return [];
    const last = this.#last;
    this.#last = update;
    if (last?.sessionUpdate === kind) return last.messageId === update.messageId ? [] : [divider()];
    // The client draws its user's prompt before it sends it, so any prompt may come right after one.
    return kind === "user_message_chunk" ? [divider()] : [];
  }
}
