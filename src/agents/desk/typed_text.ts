import type * as acp from "@agentclientprotocol/sdk/unstable";
import type { ClientProfile } from "../../bridge/clients.ts";

/**
 * What the user typed, without what the editor attached. Some editors send buffers as text blocks too, so it is
 * undefined where the two cannot be told apart. `prompt` is in the order in which the agent gets it.
 */
export function typedText(prompt: acp.ContentBlock[], { sendsContextFirst }: ClientProfile): string | undefined {
  const texts = prompt.flatMap((block) => block.type === "text" && block.text.trim() ? block.text : []);
  if (sendsContextFirst || texts.length === 1) return texts[0];
  // An editor that attaches files as resources cuts the typed text at each mention.
  return prompt.some(({ type }) => type === "resource" || type === "resource_link") ? texts.join("\n") : undefined;
}
