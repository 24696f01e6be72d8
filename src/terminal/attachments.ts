/** A file of the user's as a block of a prompt. */
import type { ContentBlock } from "@agentclientprotocol/sdk/unstable";
import { Buffer } from "node:buffer";
import { extname } from "node:path";
import { pathToFileURL } from "node:url";
import { Failure, fileFaultOf } from "../common/errors.ts";
import { exactText, notText, readAtMost } from "../common/text_file.ts";

/** No gateway takes more. Its own, lower limits are checked once it has stated them. */
const LARGEST_FILE_MIB = 25;

const BINARY_TYPES: Record<string, string> = {
  ".png": "image/png",
  ".jpg": "image/jpeg",
  ".jpeg": "image/jpeg",
  ".gif": "image/gif",
  ".webp": "image/webp",
  ".pdf": "application/pdf",
};

/** These are packed so tightly that a small one may lack the padding by which other binary files are known. */
const PACKED = /\.(7z|avif|bin|br|bz2|gz|heic|mp3|ogg|opus|rar|tgz|webm|xz|zip|zst)$/i;
/** No encoding of text has as many zeros in a row. */
const PADDING = new Uint8Array(4);

/** The gateway would guess the encoding of text that is sent as bytes, and garble it. So such a file is refused. */
export function attachmentOf(path: string): ContentBlock {
  const bytes = readBytes(path);
  const uri = pathToFileURL(path).href;
  const mimeType = BINARY_TYPES[extname(path).toLowerCase()];
  const text = mimeType ? undefined : exactText(bytes);
  if (text !== undefined) return { type: "resource", resource: { uri, text } };
  const isBinary = mimeType || PACKED.test(path) || Buffer.from(bytes.buffer, 0, bytes.length).includes(PADDING);
  if (!isBinary) throw notText(path, "If it is not text, attach it in a .zip.");
  return { type: "resource", resource: { uri, mimeType, blob: bytes.toBase64() } };
}

function readBytes(path: string): Uint8Array {
  try {
    if (Deno.statSync(path).isCharDevice) throw new Error("it is a device");
    return readAtMost(path, LARGEST_FILE_MIB);
  } catch (error) {
    throw new Failure("usage", `Cannot attach ${path}: ${fileFaultOf(error)}.`, "Check the path and the file.");
  }
}
