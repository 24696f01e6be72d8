/** Judges a `connect` as a gateway does. It shares no code with the client, whose faults it would otherwise repeat. */
import { createHash } from "node:crypto";

export interface ConnectParams {
  role: string;
  scopes: string[];
  client: { id: string; mode: string; platform: string; deviceFamily?: string };
  auth: { token?: string };
  device: { id: string; publicKey: string; signature: string; signedAt: number };
}

const bytesOf = (text: string) => Uint8Array.fromBase64(text, { alphabet: "base64url" });

/** The gateway's code for why it refuses the device, if it does. */
export async function refusalOf(params: ConnectParams, nonce: string, token: string): Promise<string | undefined> {
  const { role, scopes, client, auth, device } = params;
  if (auth.token !== token) return auth.token ? "AUTH_TOKEN_MISMATCH" : "AUTH_TOKEN_MISSING";
  const publicKey = bytesOf(device.publicKey);
  if (createHash("sha256").update(publicKey).digest("hex") !== device.id) return "DEVICE_AUTH_DEVICE_ID_MISMATCH";
  const claim = [device.id, client.id, client.mode, role, scopes.join(","), device.signedAt, token, nonce];
  const signed = new TextEncoder().encode(["v3", ...claim, client.platform, client.deviceFamily ?? ""].join("|"));
  const key = await crypto.subtle.importKey("raw", publicKey, "Ed25519", false, ["verify"]);
  const isGenuine = await crypto.subtle.verify("Ed25519", key, bytesOf(device.signature), signed);
  return isGenuine ? undefined : "DEVICE_AUTH_SIGNATURE_INVALID";
}
