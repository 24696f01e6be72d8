import type * as acp from "@agentclientprotocol/sdk/unstable";
import { isPicture } from "../turn/files.ts";

/** An attached file in the best form that an agent declares. Every agent takes a link, and can open the file itself. */
export function fitted(block: acp.ContentBlock, { image, embeddedContext }: acp.PromptCapabilities): acp.ContentBlock {
  if (block.type !== "resource") return block;
  const { resource } = block;
  const { uri, mimeType } = resource;
  if (image && "blob" in resource && mimeType && isPicture(mimeType)) {
    return { type: "image", uri, mimeType, data: resource.blob };
  }
  return embeddedContext ? block : { type: "resource_link", uri, name: decodeURIComponent(uri.split("/").at(-1)!) };
}
