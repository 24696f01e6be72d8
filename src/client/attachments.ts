import type * as acp from "@agentclientprotocol/sdk/unstable";
import { nameInUri } from "../common/percent.ts";
import { isPicture } from "../turn/files.ts";

export type ContentBlock = acp.ContentBlock;

/** An attached file in the best form that an agent declares. Every agent takes a link, and can open the file itself. */
export function fitted(block: acp.ContentBlock, { image, embeddedContext }: acp.PromptCapabilities): acp.ContentBlock {
  if (block.type !== "resource") return block;
  const { resource } = block;
  const { uri, mimeType } = resource;
  if (image && "blob" in resource && mimeType && isPicture(mimeType)) {
    return { type: "image", uri, mimeType, data: resource.blob };
  }
  return embeddedContext ? block : { type: "resource_link", uri, name: nameInUri(uri) };
}

/** As `fitted`, for a block that may have no file behind it. Undefined if the agent has no way to take it. */
export function deliverable(block: ContentBlock, capabilities: acp.PromptCapabilities): ContentBlock | undefined {
  if (block.type === "image" || block.type === "audio") {
    if (capabilities[block.type]) return block;
    const uri = "uri" in block && block.uri;
    return uri ? deliverable({ type: "resource", resource: { uri, blob: block.data } }, {}) : undefined;
  }
  const best = fitted(block, capabilities);
  if (block.type !== "resource" || best.type !== "resource_link" || best.uri.startsWith("file:")) return best;
  return "text" in block.resource ? { type: "text", text: `${best.name}:\n${block.resource.text}` } : undefined;
}
