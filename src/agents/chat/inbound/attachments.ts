/** Keeps a chat's photos and files in the state folder, where an agent can open them, and makes prompt blocks of them. */
import { isUtf8 } from "node:buffer";
import { basename, join } from "node:path";
import { pathToFileURL } from "node:url";
import type { ContentBlock } from "../../../client/attachments.ts";
import { sha256Hex } from "../../../common/digest.ts";
import { messageOf } from "../../../common/errors.ts";
import type { FetchReceived } from "../../../gateway/files/received.ts";
import { isRetryable } from "../../../gateway/link/frames.ts";
import type { Message } from "../../../gateway/plugin/inbox.ts";
import { isPicture, LARGEST_PICTURE_BYTES } from "../../../turn/files.ts";
import { shortCode } from "../outbound/wording.ts";

/** The most that Telegram lets a bot download. */
export const LARGEST_FILE_BYTES = 20 * 2 ** 20;
export const MOST_FILES = 10;
/** A longer text would crowd the model's context, so the agent is left to read what it needs. */
const LARGEST_EMBEDDED_BYTES = 256 * 2 ** 10;
const KEPT_MS = 7 * 24 * 3_600_000;
const LONGEST_NAME_CHARS = 60;

export interface SavedFile {
  path: string;
  mimeType?: string;
}

export class Attachments {
  constructor(private readonly folder: string, private readonly fetch: FetchReceived) {}

  /** Safe to repeat. `room` is how many more the prompt may have, and `problems` name each that is left out. */
  async save(
    { id, sessionKey, files }: Message,
    room: number,
  ): Promise<{ saved: SavedFile[]; problems: string[] }> {
    const [saved, problems]: [SavedFile[], string[]] = [[], []];
    for (const [index, file] of files.entries()) {
      try {
        if (saved.length >= room) throw new Error(`a task takes ${MOST_FILES} files at most`);
        const bytes = await this.fetch(sessionKey, file, LARGEST_FILE_BYTES);
        const folder = join(this.folder, sha256Hex(`${id} ${index}`).slice(0, 16));
        const path = join(folder, safeName(file.name));
        await Deno.mkdir(folder, { recursive: true, mode: 0o700 });
        await Deno.writeFile(path, bytes, { mode: 0o600 });
        saved.push({ path, mimeType: file.mimeType });
      } catch (error) {
        if (isRetryable(error)) throw error;
        problems.push(`${shortCode(file.name)} does not reach the agent: ${messageOf(error)}.`);
      }
    }
    return { saved, problems };
  }

  /** Removes the files that are over a week old. */
  async prune(now: number): Promise<void> {
    await Deno.mkdir(this.folder, { recursive: true, mode: 0o700 });
    for await (const { name } of Deno.readDir(this.folder)) {
      const path = join(this.folder, name);
      if (now - Number((await Deno.stat(path)).mtime) > KEPT_MS) await Deno.remove(path, { recursive: true });
    }
  }
}

/** The sender chose the name, so nothing in it may lead out of its folder. Its end is kept, for the extension. */
function safeName(name: string): string {
  return [...name.replace(/[^\p{L}\p{N}._-]+/gu, "_")].slice(-LONGEST_NAME_CHARS).join("").replace(/^\.*$/, "file");
}

/** A picture or a short text goes in the prompt, and anything else as a link. Undefined once the file is gone. */
export async function blockOf({ path, mimeType }: SavedFile): Promise<ContentBlock | undefined> {
  const bytes = await Deno.readFile(path).catch(() => undefined);
  if (!bytes) return undefined;
  const uri = pathToFileURL(path).href;
  if (mimeType && isPicture(mimeType) && bytes.length <= LARGEST_PICTURE_BYTES) {
    return { type: "image", uri, mimeType, data: bytes.toBase64() };
  }
  if (bytes.length <= LARGEST_EMBEDDED_BYTES && isUtf8(bytes) && !bytes.includes(0) && mimeType !== "application/pdf") {
    return { type: "resource", resource: { uri, mimeType, text: new TextDecoder().decode(bytes) } };
  }
  return { type: "resource_link", uri, mimeType, name: basename(path), size: bytes.length };
}
