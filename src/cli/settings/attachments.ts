/** A file of the user's as a block of a prompt. */
import type { ContentBlock } from "@agentclientprotocol/sdk/unstable";
import { isUtf8 } from "node:buffer";
import { extname } from "node:path";
import { pathToFileURL } from "node:url";
import { Failure, messageOf } from "../../errors.ts";

/** No gateway takes more. Its own, lower limits are checked once it has stated them. */
const LARGEST_FILE_BYTES = 25 * 2 ** 20;

const BINARY_TYPES: Record<string, string> = {
  ".png": "image/png",
  ".jpg": "image/jpeg",
  ".jpeg": "image/jpeg",
  ".gif": "image/gif",
  ".webp": "image/webp",
  ".pdf": "application/pdf",
};

export function attachmentOf(path: string): ContentBlock {
  const bytes = readBytes(path);
  const uri = pathToFileURL(path).href;
  const mimeType = BINARY_TYPES[extname(path).toLowerCase()];
  if (!mimeType && isUtf8(bytes)) return { type: "resource", resource: { uri, text: new TextDecoder().decode(bytes) } };
  return { type: "resource", resource: { uri, mimeType, blob: bytes.toBase64() } };
}

function readBytes(path: string): Uint8Array {
  try {
    const { size, isCharDevice } = Deno.statSync(path);
    if (isCharDevice) throw new Error("it is a device");
    if (size > LARGEST_FILE_BYTES) {
      throw new Error(`it has ${size} bytes, and the limit is ${LARGEST_FILE_BYTES} bytes`);
    }
    return Deno.readFileSync(path);
  } catch (error) {
    throw new Failure(
      "usage",
      `Cannot attach ${path}: ${messageOf(error).replace(/ \(os error.*/, "")}.`,
      "Check --file.",
    );
  }
}
