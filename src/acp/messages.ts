/** Prompts with their authors, and sent files, as an editor draws them. No I/O. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import type { ContextChanged, PromptBlock, SentFile } from "../turn/events.ts";
import { captionOf } from "../turn/files.ts";
import { codeBlock, plainMarkdown } from "../turn/markdown.ts";
import type { ClientProfile, PictureForm } from "./clients.ts";

export interface Authored {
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

/**
 * Sets the text that follows the user's own as code. CodeCompanion leaves a fence open in the context that it sends, and
 * once that is replayed into its chat, it finds no prompt below it to submit.
 */
export function withContextAsCode(prompt: PromptBlock[]): PromptBlock[] {
  const typedAt = prompt.findIndex(({ type }) => type === "text");
  return prompt.map((block, at) =>
    at > typedAt && typeof block.text === "string"
      ? { ...block, text: `\n\n${codeBlock(block.text, "text")}\n` }
      : block
  );
}

export function contextChangeOf({ change }: ContextChanged): string {
  return change === "reset"
    ? "The conversation was reset here: the model knows nothing of the turns above."
    : "The conversation was compacted here: the model has only a summary of the older turns.";
}

/** A file that the agent sent, in the form that a client draws. `gap` sets it apart from the text before it. */
export function fileContent(file: SentFile, form: PictureForm, gap: string): acp.ContentBlock[] {
  const { data, mimeType } = file;
  const caption = gap + plainMarkdown(captionOf(file)).toWellFormed();
  if (!data || !mimeType || form === "name") return [{ type: "text", text: caption }];
  if (form === "markdown") return [{ type: "text", text: `${caption}\n\n![](data:${mimeType};base64,${data})` }];
  return [{ type: "text", text: `${caption}\n\n` }, { type: "image", mimeType, data }];
}

/** Puts the last text block first, where a title and a command are looked for. */
export function withLastTextFirst(prompt: acp.ContentBlock[]): acp.ContentBlock[] {
  const at = prompt.findLastIndex((block) => block.type === "text" && block.text.trim());
  return at > 0 ? [prompt[at]!, ...prompt.toSpliced(at, 1)] : prompt;
}

/**
 * What the user typed, without what the editor attached. Some editors send buffers as text blocks too, so it is
 * undefined where the two cannot be told apart. `prompt` is in the order in which the agent gets it.
 */
export function typedText(
  prompt: acp.ContentBlock[],
  { sendsContextFirst, splitsAtMentions }: ClientProfile,
): string | undefined {
  const texts = prompt.flatMap((block) => block.type === "text" && block.text.trim() ? block.text : []);
  if (sendsContextFirst || texts.length === 1) return texts[0];
  return splitsAtMentions ? texts.join("\n") : undefined;
}
