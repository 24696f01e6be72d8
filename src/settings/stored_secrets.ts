/** Which of the secrets in OpenClaw's configuration and variables go to the gateway that it names. */
import { type Failure, isFailure } from "../common/errors.ts";
import type { SecretKind } from "../gateway/target.ts";
import type { Sourced } from "./files.ts";
import type { OpenClawConfig } from "./openclaw_config.ts";

export interface Secrets {
  token?: Sourced;
  password?: Sourced;
  /** Why a configured secret could not be had. That is a fault only if no other credential is at hand. */
  unresolved?: Failure;
}

/** A section of `gateway`, or the secret's own variable. */
type Holder = "auth" | "remote" | "variable";
export type Holders = Record<SecretKind, Holder[]>;

export const VARIABLES_ONLY: Holders = { token: ["variable"], password: ["variable"] };

export function remoteHolders({ gateway: { remote } }: OpenClawConfig): Holders {
  return {
    token: remote.password ? ["remote", "variable"] : ["remote", "variable", "auth"],
    password: remote.token ? ["variable", "remote"] : ["variable", "remote", "auth"],
  };
}

export function localHolders({ gateway: { auth } }: OpenClawConfig): Holders {
  // Behind an identity proxy, a client on the gateway's own host gives the password.
  if (auth.mode === "trusted-proxy") return { token: ["variable"], password: ["auth", "variable"] };
  const holders = (kind: SecretKind): Holder[] => {
    // A mode that we do not know rules out neither secret.
    if (auth.mode !== kind && ["token", "password", "none"].includes(auth.mode ?? "")) return ["variable"];
    // Beside a secret of this gateway's own, the remote one belongs to another.
    return auth[kind] ? ["auth", "variable"] : ["variable", "remote"];
  };
  return { token: holders("token"), password: holders("password") };
}

export async function storedSecrets(config: OpenClawConfig, holders: Holders): Promise<Secrets> {
  const secrets: Secrets = {};
  for (const kind of ["token", "password"] as const) {
    for (const holder of holders[kind]) {
      try {
        secrets[kind] ??= await secretAt(config, holder, kind);
      } catch (error) {
        if (!isFailure(error, "usage")) throw error;
        secrets.unresolved ??= error;
      }
    }
  }
  return secrets;
}

async function secretAt(config: OpenClawConfig, holder: Holder, kind: SecretKind): Promise<Sourced | undefined> {
  const name = holder === "variable" ? `OPENCLAW_GATEWAY_${kind.toUpperCase()}` : `gateway.${holder}.${kind}`;
  const value = holder === "variable"
    ? config.variable(name)
    : await config.secret(config.gateway[holder][kind], name, `--${kind}-file`, howToGet(config, holder, kind));
  return value ? { value, source: holder === "variable" ? name : `${name} in ${config.path}` } : undefined;
}

/** OpenClaw prints a token to a terminal only, so no pipe can be offered, and it never prints a password. */
function howToGet({ installation: { profile } }: OpenClawConfig, holder: Holder, kind: SecretKind): string {
  const flag = profile ? ` --profile ${profile}` : "";
  const show = `openclaw${holder === "auth" ? flag : ""} gateway auth-token --show`;
  const save = kind === "token"
    ? `In a terminal on the gateway's host, "${show}" prints it. Save it in a file`
    : "Save it in a file";
  return `${save}, and pair this device once with "claw-acp${flag} doctor --${kind}-file PATH".`;
}
