/** The Ed25519 key by which a gateway knows this device. */
import * as z from "zod";
import { sha256Hex } from "../../common/digest.ts";

const ED25519 = { name: "Ed25519" };

/** The two halves of a key, as unpadded base64url. */
export const deviceKey = z.object({
  publicKey: z.base64url().length(43),
  privateKey: z.base64url().length(43),
  /** Set on a key that came from another machine: a gateway asks to pair again when a key's platform changes. */
  platform: z.string().regex(/^[a-z]+$/).optional(),
});

export type DeviceKey = z.infer<typeof deviceKey>;

export async function generateDeviceKey(): Promise<DeviceKey> {
  const pair = await crypto.subtle.generateKey(ED25519, true, ["sign", "verify"]) as CryptoKeyPair;
  const { x, d } = await crypto.subtle.exportKey("jwk", pair.privateKey);
  return deviceKey.parse({ publicKey: x, privateKey: d });
}

export function platformOf(key: DeviceKey): string {
  return key.platform ?? (Deno.build.os === "darwin" ? "macos" : Deno.build.os);
}

export function deviceIdOf(key: DeviceKey): string {
  return sha256Hex(Uint8Array.fromBase64(key.publicKey, { alphabet: "base64url" }));
}

export async function sign(key: DeviceKey, text: string): Promise<string> {
  const jwk = { kty: "OKP", crv: "Ed25519", x: key.publicKey, d: key.privateKey };
  const signer = await crypto.subtle.importKey("jwk", jwk, ED25519, false, ["sign"]);
  const signature = await crypto.subtle.sign(ED25519, signer, new TextEncoder().encode(text));
  return new Uint8Array(signature).toBase64({ alphabet: "base64url", omitPadding: true });
}
