/** The secrets that `login` keeps in the ledger directory: one file for each gateway, sent to that gateway only. */
import { join } from "../../common/builtins.ts";
import { writePrivately } from "../../common/private_file.ts";
import { gatewayId, type GatewayTarget } from "../target.ts";

/** With neither a token nor a password, it stands for the device's own token. */
export type StoredLogin = Pick<GatewayTarget, "token" | "password" | "headers">;

/** As the source of a setting. */
export const LOGIN = "claw-acp login";

export async function loginFileOf(ledgerDir: string, url: string): Promise<string> {
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(gatewayId(url)));
  return join(ledgerDir, `login.${new Uint8Array(digest).toHex().slice(0, 16)}.json`);
}

/** A file that is damaged, or was written for another gateway, is no login. The next one replaces it. */
export function readLogin(path: string, url: string): StoredLogin | undefined {
  const text = (value: unknown) => typeof value === "string" && value ? value : undefined;
  try {
    const { gateway, token, password, headers } = JSON.parse(Deno.readTextFileSync(path));
    if (gateway !== gatewayId(url)) return undefined;
    return { token: text(token), password: text(password), headers: headers ?? undefined };
  } catch {
    return undefined;
  }
}

export function writeLogin(path: string, url: string, login: StoredLogin): void {
  writePrivately(path, { gateway: gatewayId(url), ...login });
}
