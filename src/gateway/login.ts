/** What a gateway wants before it lets this device in, and forgetting what it was given. */
import { join } from "../common/builtins.ts";
import { Failure } from "../common/errors.ts";
import { removeIfPresent } from "../common/private_file.ts";
import { DeviceStore } from "./link/device_store.ts";
import { DialError } from "./link/dial_error.ts";
import { RateLimited } from "./link/rate_limited.ts";
import { refusalBehind } from "./link/refusals.ts";
import { LOGIN, loginFileOf } from "./link/stored_login.ts";
import { gatewayId, type GatewayTarget, type SecretKind } from "./target.ts";

export type Need = SecretKind | "address" | "certificate" | "header" | "approval";

/** Undefined if nothing that a user could type would help. */
export function needIn(failure: Failure): Need | undefined {
  if (failure instanceof RateLimited) return undefined;
  if (failure instanceof DialError && failure.at === "reverse proxy") return "header";
  if (failure instanceof DialError && failure.reason.startsWith("The certificate")) return "certificate";
  const refusal = refusalBehind(failure);
  if (!refusal) return failure.kind === "unreachable" ? "address" : undefined;
  const code = refusal.details?.code ?? "";
  if (code === "PAIRING_REQUIRED") return "approval";
  if (code.startsWith("AUTH_PASSWORD_")) return "password";
  return /^(DEVICE_)?AUTH_/.test(code) ? "token" : undefined;
}

/** Forgets the stored secret and the device's token, on disk and in `target`. Gives whether either was stored. */
export async function logOut(target: GatewayTarget, ledgerDir: string): Promise<boolean> {
  const hadLogin = removeIfPresent(await loginFileOf(ledgerDir, target.url));
  const hadToken = new DeviceStore(join(ledgerDir, "device"), () => {}).forget(gatewayId(target.url));
  for (const setting of ["token", "password", "headers"] as const) {
    if (target.sources?.[setting] === LOGIN) target[setting] = target.sources[setting] = undefined;
  }
  return hadLogin || hadToken;
}

/** Says so if a flag, a variable or OpenClaw's configuration lets this device in without a login. */
export function stillLetIn({ sources = {} }: GatewayTarget): string | undefined {
  const setting = (["token", "password", "identity"] as const).find((each) => sources[each]);
  return setting && `The ${setting} from ${sources[setting]} still applies. Remove it to stay logged out.`;
}
