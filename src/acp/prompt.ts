/** Tells what the user typed from what the editor attached. No I/O. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import type { ClientProfile } from "./clients.ts";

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
