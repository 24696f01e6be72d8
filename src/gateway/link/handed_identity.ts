/** A paired device as one line of text, for a machine that keeps nothing between jobs. */
import * as z from "zod";
import { type Device, type Pairing, pairing } from "./device_store.ts";
import { type DeviceKey, deviceKey, platformOf } from "./identity.ts";

const PREFIX = "claw-acp-identity-1.";
const BASE64URL = { alphabet: "base64url", omitPadding: true } as const;

export interface Identity {
  text: string;
  key: DeviceKey;
  pairing: Pairing;
}

/** The text is one word, which any shell can quote and a CI service can mask. */
export function formatIdentity(key: DeviceKey, pairing: Pairing): string {
  const json = JSON.stringify({ key: { ...key, platform: platformOf(key) }, pairing });
  return PREFIX + new TextEncoder().encode(json).toBase64(BASE64URL);
}

export function parseIdentity(text: string): Identity | undefined {
  if (!text.startsWith(PREFIX)) return undefined;
  try {
    const json = new TextDecoder().decode(Uint8Array.fromBase64(text.slice(PREFIX.length), BASE64URL));
    return { text, ...z.object({ key: deviceKey, pairing }).parse(JSON.parse(json)) };
  } catch {
    return undefined;
  }
}

/** Lives in memory only, so that a job leaves no key on its disk. */
export class HandedDevice implements Device {
  readonly #pairings = new Map<string, Pairing>();

  constructor(private readonly identity: Identity) {
    this.#pairings.set(identity.pairing.gateway, identity.pairing);
  }

  key(): Promise<DeviceKey> {
    return Promise.resolve(this.identity.key);
  }

  pairing(gateway: string): Pairing | undefined {
    return this.#pairings.get(gateway);
  }

  remember(granted: Pairing): void {
    this.#pairings.set(granted.gateway, granted);
  }
}
