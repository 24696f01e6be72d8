// Web Crypto is asynchronous, and loading node:crypto would add a tenth to the bridge's start.
import { sha256 } from "@noble/hashes/sha2.js";

export function sha256Hex(data: string | Uint8Array): string {
  return sha256(typeof data === "string" ? new TextEncoder().encode(data) : data).toHex();
}
