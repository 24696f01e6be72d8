/** Finds the gateway and its secret where `openclaw acp` would, when no `--url` is given. */
import { join } from "../common/builtins.ts";
import { Failure, isFailure } from "../common/errors.ts";
import type { SecretKind } from "../gateway/target.ts";
import { isInsecureAllowed } from "./address.ts";
import { type Sourced, userPath } from "./files.ts";
import { OpenClawConfig } from "./openclaw_config.ts";
import { readOptionalText } from "./text_files.ts";

/** Why the gateway's certificate is to be believed: the text of a CA's, or its own fingerprint. */
export interface Trust {
  ca?: Sourced;
  pin?: Sourced;
}

export interface HeaderLines {
  lines: Sourced[];
  source: string;
}

export interface Secrets {
  token?: Sourced;
  password?: Sourced;
  /** Why a configured secret could not be had. That is a fault only if no other credential is at hand. */
  unresolved?: Failure;
}

/** Each function is called only if no flag gives its setting, so that one which cannot be read is not in the way. */
export interface Discovered {
  url: Sourced;
  /** In place of what the variable says. */
  allowsInsecure?: boolean;
  secrets(): Secrets | Promise<Secrets>;
  trust?(): Trust | Promise<Trust>;
  headers?(url: URL): HeaderLines | undefined | Promise<HeaderLines | undefined>;
  identity?(): Sourced | undefined;
}

/** `profile` is the one that a flag gives. */
export async function discover(profile?: string, { configOnly = false } = {}): Promise<Discovered> {
  const config = await OpenClawConfig.load(profile);
  const { mode, port, tls, remote } = config.gateway;
  const allowsInsecure = isInsecureAllowed(config.variable);
  const sourced = (value: string | undefined, source: string) => value ? { value, source } : undefined;
  const fromVariable = (name: string) => sourced(config.variable(name), name);
  const fromConfig = (value: string | undefined, field: string, flag = "--url") =>
    sourced(config.text(value, `gateway.${field}`, flag), `gateway.${field} in ${config.path}`);

  // An address from a variable never takes the configuration's secrets, which belong to another gateway.
  const named = configOnly ? undefined : fromVariable("OPENCLAW_GATEWAY_URL");
  if (named) return { url: named, allowsInsecure, secrets: () => storedSecrets(config, VARIABLES_ONLY) };

  if (mode === "remote") {
    const url = fromConfig(remote.url, "remote.url");
    if (!url) {
      throw new Failure(
        "usage",
        `${config.path} has gateway.mode "remote" but no gateway.remote.url.`,
        "Add it, or give --url.",
      );
    }
    return {
      url,
      allowsInsecure,
      trust: () => ({ pin: fromConfig(remote.tlsFingerprint, "remote.tlsFingerprint", "--tls-fingerprint") }),
      headers: (address) => edgeAuth(config, address),
      secrets: () => storedSecrets(config, remoteHolders(config)),
    };
  }

  const { value, source } = localPort({
    profile: config.installation.profile,
    flagged: profile !== undefined,
    variable: fromVariable("OPENCLAW_GATEWAY_PORT"),
    configured: () => fromConfig(port?.toString(), "port"),
  });
  return {
    url: { value: `${tls?.enabled ? "wss" : "ws"}://127.0.0.1:${value}`, source },
    allowsInsecure,
    secrets: () => storedSecrets(config, localHolders(config)),
    trust: async () => ({ pin: await ownCertificate(config) }),
  };
}

/** These headers are for `gateway.remote.url` alone, and never travel in plain text. */
async function edgeAuth(config: OpenClawConfig, url: URL): Promise<HeaderLines | undefined> {
  const entries = Object.entries(config.gateway.remote.edgeAuth ?? {});
  if (entries.length === 0) return undefined;
  const source = `gateway.remote.edgeAuth in ${config.path}`;
  if (url.protocol !== "wss:") {
    throw new Failure("usage", `${source} is sent only over TLS.`, "Make gateway.remote.url a wss:// address.");
  }
  const lines = entries.map(async ([name, secret]) => {
    const field = `gateway.remote.edgeAuth.${name}`;
    const value = await config.secret(secret, field, "--header-file") ?? "";
    return { value: `${name}: ${value}`, source: `${field} in ${config.path}` };
  });
  return { lines: await Promise.all(lines), source };
}

/** A gateway on this machine is known by its own certificate, which names no loopback address and has no CA. */
async function ownCertificate(
  { gateway: { tls }, installation: { state, home } }: OpenClawConfig,
): Promise<Sourced | undefined> {
  const path = userPath(tls?.certPath ?? join(state, "gateway", "tls", "gateway-cert.pem"), home);
  const pem = readOptionalText(path, "the gateway's certificate");
  if (!pem) return undefined;
  try {
    const { X509Certificate } = await import("node:crypto");
    return { value: new X509Certificate(pem).fingerprint256, source: path };
  } catch {
    throw new Failure("usage", `${path} holds no certificate.`, "Restore it, or give --tls-fingerprint.");
  }
}

const DEFAULT_PORT = 18789;
const DEV_PORT = 19001;

interface PortSettings {
  /** The profile in force, unless that is the default one. */
  profile?: string;
  /** Whether a flag chose that profile. */
  flagged: boolean;
  variable?: Sourced;
  configured(): Sourced | undefined;
}

/** The port of a gateway on this machine. */
function localPort({ profile, flagged, variable, configured }: PortSettings): Sourced {
  // Docker Compose's files give the variable as HOST:PORT.
  if (variable) return checked({ ...variable, value: variable.value.replace(/^(\[[^\]]+\]|[^:]+):/, "") });
  if (flagged && profile === "dev") return { value: `${DEV_PORT}`, source: "the dev profile" };
  const given = configured();
  if (given) return checked(given);
  if (profile) return { value: `${profilePort(profile)}`, source: `the name of the profile ${profile}` };
  return { value: `${DEFAULT_PORT}`, source: "the default" };
}

function checked(port: Sourced): Sourced {
  if (/^\d+$/.test(port.value) && Number(port.value) >= 1 && Number(port.value) <= 65535) return port;
  throw new Failure("usage", `${port.source} is not a port.`, "Give a number from 1 to 65535.");
}

/** OpenClaw spreads profiles over 20000 to 59999 by the 32-bit FNV-1a hash of their names. */
function profilePort(name: string): number {
  const hash = new TextEncoder().encode(name).reduce((sum, byte) => Math.imul(sum ^ byte, 0x01000193), 0x811c9dc5);
  return 20_000 + (hash >>> 0) % 40_000;
}

/** A section of `gateway`, or the secret's own variable. */
type Holder = "auth" | "remote" | "variable";
/** Where each secret is looked for, in order. */
type Holders = Record<SecretKind, Holder[]>;

const VARIABLES_ONLY: Holders = { token: ["variable"], password: ["variable"] };

function remoteHolders({ gateway: { remote } }: OpenClawConfig): Holders {
  return {
    token: remote.password ? ["remote", "variable"] : ["remote", "variable", "auth"],
    password: remote.token ? ["variable", "remote"] : ["variable", "remote", "auth"],
  };
}

function localHolders({ gateway: { auth } }: OpenClawConfig): Holders {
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

async function storedSecrets(config: OpenClawConfig, holders: Holders): Promise<Secrets> {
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
