/** Prompts as an editor draws them, with their authors. No I/O. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import type { ContextChanged, PromptBlock } from "../../turn/events.ts";
import { codeBlock, plainMarkdown } from "../../turn/markdown.ts";

interface Authored {
  prompt: PromptBlock[];
  author?: string;
}

/** For a client that takes no user's message here, the prompt is quoted as code: there nobody's Markdown can act. */
export function promptUpdates(messageId: string, { prompt, author }: Authored, asUser: boolean): acp.SessionUpdate[] {
  const chunk = (content: acp.ContentBlock): acp.SessionUpdate => (
    { sessionUpdate: asUser ? "user_message_chunk" : "agent_message_chunk", messageId, content }
  );
  const said = (text: string) => chunk({ type: "text", text: text.toWellFormed() });
  if (asUser) {
    const label = author ? [said(prompt.length > 0 ? `[${author}]\n` : `[${author}]`)] : [];
    return [...label, ...prompt.map((block) => chunk(block as acp.ContentBlock))];
  }
  if (prompt.length === 0) return author ? [said(`\n\n**${plainMarkdown(author)}:**\n\n`)] : [];
  const text = prompt.map((block) => typeof block.text === "string" ? block.text : `[${block.type}]`).join("\n");
  return [said(`\n\n**${plainMarkdown(author ?? "Another window")} wrote:**\n${codeBlock(text, "text")}\n\n`)];
}

export function contextChangeOf({ change }: ContextChanged): string {
  return change === "reset"
    ? "The conversation was reset here: the model knows nothing of the turns above."
    : "The conversation was compacted here: the model has only a summary of the older turns.";
}
