import type * as acp from "@agentclientprotocol/sdk/unstable";
import type { ClientProfile } from "../../acp/clients.ts";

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
