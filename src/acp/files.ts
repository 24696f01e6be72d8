/** A file that the agent sent, in the form that a client draws. No I/O. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import type { SentFile } from "../turn/events.ts";
import { captionOf } from "../turn/files.ts";
import { plainMarkdown } from "../turn/markdown.ts";
import type { PictureForm } from "./clients.ts";

/** `gap` sets it apart from the text before it. */
export function fileContent(file: SentFile, form: PictureForm, gap: string): acp.ContentBlock[] {
  const { data, mimeType } = file;
  const caption = gap + plainMarkdown(captionOf(file)).toWellFormed();
  if (!data || !mimeType || form === "name") return [{ type: "text", text: caption }];
  if (form === "markdown") return [{ type: "text", text: `${caption}\n\n![](data:${mimeType};base64,${data})` }];
  return [{ type: "text", text: `${caption}\n\n` }, { type: "image", mimeType, data }];
}
