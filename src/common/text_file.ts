/** Turns the bytes of a user's file, or of stdin, into text. */
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { Failure } from "./errors.ts";

/**
 * UTF-8, or UTF-16 where a byte order mark says so. A byte that fits neither becomes U+FFFD, or with `fatal` throws
 * a `TypeError`.
 */
function decodeText(bytes: Uint8Array, options?: { fatal: boolean }): string {
  return new TextDecoder(getBOMEncoding(bytes) ?? "utf-8", options).decode(bytes);
}

/** Undefined unless every byte is text. */
export function exactText(bytes: Uint8Array): string | undefined {
  try {
    const text = decodeText(bytes, { fatal: true });
    return isWide(text) ? undefined : text;
  } catch {
    return undefined;
  }
}

/** UTF-16 without its mark often passes for UTF-8, with a control character for each letter. A log has only a few. */
function isWide(text: string): boolean {
  return text.includes("\0") && text.replace(/\P{Cc}+|\s+/gu, "").length > text.length / 3;
}

/** `subject` begins the sentence. */
export function notText(subject: string, otherRemedy = ""): Failure {
  const remedy = `Convert it from its encoding, as with "iconv -f WINDOWS-1252 -t UTF-8". ${otherRemedy}`;
  return new Failure("usage", `${subject} is neither UTF-8 nor UTF-16 with a byte order mark.`, remedy.trim());
}

/** A pipe or a device states no size, so it is the reading that has to stop. */
export function readAtMost(path: string, mib: number): Uint8Array {
  using file = Deno.openSync(path);
  const bytes = new Uint8Array(mib * 2 ** 20 + 1);
  for (let length = 0; length < bytes.length;) {
    const count = file.readSync(bytes.subarray(length));
    if (count === null) return bytes.subarray(0, length);
    length += count;
  }
  throw new Error(`it is larger than ${mib} MiB`);
}

export const LARGEST_SETTINGS_FILE_MIB = 2;

/** A stray byte is no fault here, since it may stand in a comment. */
export function readSettingsText(path: string): string {
  return decodeText(readAtMost(path, LARGEST_SETTINGS_FILE_MIB));
}
