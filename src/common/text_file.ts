/** Turns the bytes of a user's file, or of stdin, into text. */
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";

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
    return decodeText(bytes, { fatal: true });
  } catch {
    return undefined;
  }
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

const LARGEST_SETTINGS_FILE_MIB = 2;

/** A stray byte is no fault here, since it may stand in a comment. */
export function readSettingsText(path: string): string {
  return decodeText(readAtMost(path, LARGEST_SETTINGS_FILE_MIB));
}
