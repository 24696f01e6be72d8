/** What is said to open a connection, and what the gateway's answer means. */
import * as z from "zod";
import { Failure } from "../../common/errors.ts";
import { lenient, listOf, maybeNumber, maybeString } from "../../common/lenient.ts";
import { VERSION } from "../../common/version.ts";
import { deviceName } from "./device_name.ts";
import type { GatewayRpcError } from "./frames.ts";
import { deviceIdOf, type DeviceKey, platformOf, sign } from "./identity.ts";
import { RateLimited } from "./rate_limited.ts";

const PROTOCOL = 4;
const ROLE = "operator";
/** A gateway takes `id` and `mode` from fixed lists only. */
const CLIENT = { id: "cli", mode: "cli", version: VERSION };
const CAPS = ["tool-events", "exec-approvals", "plugin-approvals"];
const NO_FAMILY = "";

export const challenge = z.object({ nonce: z.string(), ts: z.number() });

export const hello = z.object({
  server: z.object({ version: z.string() }),
  controlUiBasePath: maybeString,
  auth: z.object({ scopes: z.array(z.string()), deviceToken: maybeString }).catch({ scopes: [] }),
  snapshot: lenient(z.object({
    uptimeMs: maybeNumber,
    /** Only an admin is told. */
    stateDir: maybeString,
    presence: listOf(z.object({ host: z.string(), reason: z.literal("self") })),
    sessionDefaults: lenient(z.object({ defaultAgentId: maybeString, mainKey: maybeString, scope: maybeString })),
  })),
  policy: z.object({
    maxPayload: z.number(),
    tickIntervalMs: z.number(),
    attachments: lenient(z.object({ maxBytes: z.number(), maxImageBytes: z.number() })),
  }),
});

export type Hello = z.infer<typeof hello>;

/** What a connection asks for. */
export interface Wishes {
  scopes: readonly string[];
  /** It gets the runs only of sessions that it subscribes to. */
  isSessionScoped?: boolean;
}

export interface Auth {
  token?: string;
  password?: string;
  deviceToken?: string;
}

export async function connectParams(
  { nonce, ts }: z.infer<typeof challenge>,
  { scopes, isSessionScoped }: Wishes,
  auth: Auth,
  key: DeviceKey,
): Promise<unknown> {
  const id = deviceIdOf(key);
  const platform = platformOf(key);
  const token = auth.token ?? auth.deviceToken ?? "";
  // Signing with the gateway's own time keeps a wrong local clock harmless.
  const signed = ["v3", id, CLIENT.id, CLIENT.mode, ROLE, scopes.join(","), ts, token, nonce, platform, NO_FAMILY];
  return {
    role: ROLE,
    scopes,
    caps: isSessionScoped ? [...CAPS, "session-scoped-events"] : CAPS,
    minProtocol: PROTOCOL,
    maxProtocol: PROTOCOL,
    client: { ...CLIENT, displayName: deviceName(id), platform },
    auth,
    device: { id, publicKey: key.publicKey, signature: await sign(key, signed.join("|")), signedAt: ts, nonce },
  };
}

/** Gateway 2026.6.11 reports all that the device holds, also on a connection that asked for less. */
export function scopesInForce(asked: readonly string[], reported: readonly string[]): string[] {
  if (asked.includes("operator.admin")) return [...reported];
  return reported.includes("operator.admin") ? [...asked] : reported.filter((scope) => asked.includes(scope));
}

/** Why a `connect` was refused, in words that say what to do about it. */
export function connectFailure(rejection: GatewayRpcError, address: string): Failure {
  const { code = "", reason: why, requestId } = rejection.error.details ?? {};
  const refused = (reason: string, remedy: string) =>
    new Failure("credentials", `The gateway at ${address} ${reason}.`, remedy, { cause: rejection });
  const secret = code.match(/^AUTH_(TOKEN|PASSWORD)_(?:MISSING|MISMATCH)$/)?.[1]?.toLowerCase();
  if (secret) {
    const reason = code.endsWith("MISSING") ? `needs a ${secret}` : `refused the ${secret}`;
    const byFlag = `give its gateway.auth.${secret} with --${secret}-file, then restart claw-acp`;
    return refused(reason, `Run "claw-acp login", or ${byFlag}.`);
  }
  if (code === "PAIRING_REQUIRED") {
    const command = requestId && /^[\w-]+$/.test(requestId) ? `approve ${requestId}` : "list";
    return refused(
      `has not approved ${why === "scope-upgrade" ? "these scopes for " : ""}this device`,
      `On its host, run "openclaw devices ${command}", then try again.`,
    );
  }
  if (code === "AUTH_RATE_LIMITED") return new RateLimited(rejection, address);
  if (code === "AUTH_SCOPE_MISMATCH") {
    return refused("has granted this device fewer scopes", "Name those with --scopes, or give --token-file.");
  }
  if (/^(DEVICE_)?AUTH_/.test(code)) {
    return refused(
      `refused this device (${code})`,
      'Run "claw-acp login", or give its token with --token-file to pair again.',
    );
  }
  const remedy = code === "PROTOCOL_MISMATCH"
    ? `claw-acp speaks gateway protocol ${PROTOCOL}: update whichever of the two is older.`
    : "Try again in a moment.";
  return new Failure("unreachable", `Cannot use ${address}. ${rejection.reason}`, remedy, { cause: rejection });
}
