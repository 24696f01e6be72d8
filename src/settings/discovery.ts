/** Finds the gateway and its secret where `openclaw acp` would, when no `--url` is given. */
import { join } from "node:path";
import { Failure } from "../common/errors.ts";
import { type Sourced, userPath } from "./files.ts";
import { OpenClawConfig } from "./openclaw_config.ts";
import { localHolders, remoteHolders, type Secrets, storedSecrets, VARIABLES_ONLY } from "./stored_secrets.ts";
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

/** Each function is called only if no flag gives its setting, so that one which cannot be read is not in the way. */
export interface Discovered {
  url: Sourced;
  allowsInsecure: boolean;
  secrets(): Secrets | Promise<Secrets>;
  trust?(): Trust | Promise<Trust>;
  headers?(url: URL): HeaderLines | undefined | Promise<HeaderLines | undefined>;
  identity?(): Sourced | undefined;
}

/** `profile` is the one that a flag gives. */
export async function discover(profile?: string, { configOnly = false } = {}): Promise<Discovered> {
  const config = await OpenClawConfig.load(profile);
  const { mode, port, tls, remote } = config.gateway;
  const allowsInsecure = config.variable("OPENCLAW_ALLOW_INSECURE_PRIVATE_WS") === "1";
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
