/** Reads one file, as exact text or as a picture. */
import { Failure } from "../common/errors.ts";
import { LARGEST_PICTURE_BYTES, sizeText } from "../turn/files.ts";
import type { Resolved } from "./boundary.ts";
import type { Contents } from "./folder.ts";

export const LARGEST_TEXT_BYTES = 16 * 2 ** 20;

/** How each kind begins, in hexadecimal. */
const PICTURES = Object.entries({
  "image/png": /^89504e470d0a1a0a/,
  "image/jpeg": /^ffd8ff/,
  "image/gif": /^474946383[79]61/,
  "image/webp": /^52494646.{8}57454250/,
});

export function readContents(file: Resolved): Contents | undefined {
  const size = plainFileAt(file)?.size;
  if (size === undefined) return undefined;
  if (size > LARGEST_TEXT_BYTES) {
    throw tooLarge(file, size, LARGEST_TEXT_BYTES, "If it is text, take the part that you need with a command.");
  }
  const bytes = Deno.readFileSync(file.real);
  const start = bytes.subarray(0, 12).toHex();
  const [mimeType] = PICTURES.find(([, signature]) => signature.test(start)) ?? [];
  // The signatures of GIF and WebP are letters, with which a text may begin too.
  const text = exactUtf8(bytes);
  if (text !== undefined) return { kind: "text", text };
  if (!mimeType) throw notUtf8(file, bytes);
  if (size > LARGEST_PICTURE_BYTES) throw tooLarge(file, size, LARGEST_PICTURE_BYTES, "Read a smaller copy.");
  return { kind: "image", mimeType, data: bytes.toBase64() };
}

/** Undefined if nothing is there. A link is not followed. */
export function entryAt(path: string): Deno.FileInfo | undefined {
  try {
    return Deno.lstatSync(path);
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) return undefined;
    throw error;
  }
}

/** Undefined if nothing is there. To open a pipe or a device could take for ever. */
export function plainFileAt({ real, name }: Resolved): Deno.FileInfo | undefined {
  const entry = entryAt(real);
  if (!entry || entry.isFile) return entry;
  throw entry.isDirectory
    ? new Failure("invalid", `${name} is a folder.`, "List it, and name one of its files.")
    : new Failure("invalid", `${name} is a pipe, a socket or a device.`, "Name a plain file.");
}

function exactUtf8(bytes: Uint8Array): string | undefined {
  try {
    const text = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
    return text.includes("\0") ? undefined : text;
  } catch {
    return undefined;
  }
}

function notUtf8({ name }: Resolved, bytes: Uint8Array): Failure {
  const start = String.fromCharCode(...bytes.subarray(0, 64));
  const encoded = (as: string, example: string) =>
    new Failure("invalid", `${name} is ${as}.`, `Read it with a command, such as "iconv -f ${example} -t UTF-8".`);

  if (/^(\xff\xfe\0\0|\0\0\xfe\xff)/.test(start)) return encoded("UTF-32 text, not UTF-8", "UTF-32");
  if (/^(\xff\xfe|\xfe\xff)/.test(start)) return encoded("UTF-16 text, not UTF-8", "UTF-16");
  if (/^([\s -~]\0){2,}$/.test(start)) return encoded("UTF-16 text, not UTF-8", "UTF-16LE");
  if (/^(\0[\s -~]){2,}$/.test(start)) return encoded("UTF-16 text, not UTF-8", "UTF-16BE");
  if (!bytes.includes(0)) return encoded("in another encoding than UTF-8", "WINDOWS-1252");
  const reason = `${name} is a binary file, and no PNG, JPEG, GIF or WebP picture.`;
  return new Failure("invalid", reason, "Inspect it with a command.");
}

function tooLarge({ name }: Resolved, size: number, limit: number, remedy: string): Failure {
  return new Failure("invalid", `${name} has ${sizeText(size)}, and the limit is ${sizeText(limit)}.`, remedy);
}
