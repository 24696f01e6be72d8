/** Finds the gateway and its secret where `openclaw acp` would, when no `--url` is given. */
import { join } from "node:path";
import { Failure } from "../../errors.ts";
import { readOptionalText, type Sourced, userPath } from "./files.ts";
import { openclawStateFolder } from "./openclaw_home.ts";
import { OpenClawConfig, type Secret } from "./openclaw_config.ts";

/** Why the gateway's certificate is to be believed: the text of a CA's, or its own fingerprint. */
export interface Trust {
  ca?: Sourced;
  pin?: Sourced;
}

/** Each function is called only if no flag gives its setting, so that one which cannot be read is not in the way. */
export interface Discovered {
  url: Sourced;
  allowsInsecure: boolean;
  secrets(): { token?: Sourced; password?: Sourced };
  trust?(): Trust | Promise<Trust>;
  headers?(url: URL): { lines: Sourced[]; source: string } | undefined;
  identity?(): Sourced | undefined;
}

const DEFAULT_PORT = "18789";

export function discover({ configOnly = false } = {}): Discovered {
  const config = new OpenClawConfig();
  const { mode, port, tls, auth, remote } = config.gateway;
  const allowsInsecure = config.variable("OPENCLAW_ALLOW_INSECURE_PRIVATE_WS") === "1";
  const sourced = (value: string | undefined, source: string) => value ? { value, source } : undefined;
  const fromVariable = (name: string) => sourced(config.variable(name), name);
  const fromConfig = (value: Secret | undefined, field: string, flag = "--url") =>
    sourced(config.resolve(value, `gateway.${field}`, flag), `gateway.${field} in ${config.path}`);

  const variable = (kind: "token" | "password") => fromVariable(`OPENCLAW_GATEWAY_${kind.toUpperCase()}`);
  const local = (kind: "token" | "password") => fromConfig(auth[kind], `auth.${kind}`, `--${kind}-file`);
  const distant = (kind: "token" | "password") => fromConfig(remote[kind], `remote.${kind}`, `--${kind}-file`);

  // An address from a variable never takes the configuration's secrets, which belong to another gateway.
  const named = configOnly ? undefined : fromVariable("OPENCLAW_GATEWAY_URL");
  if (named) {
    return {
      url: named,
      allowsInsecure,
      secrets: () => ({ token: variable("token"), password: variable("password") }),
    };
  }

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
      secrets: () => ({
        token: distant("token") ?? variable("token") ?? (remote.password ? undefined : local("token")),
        password: variable("password") ?? distant("password") ?? (remote.token ? undefined : local("password")),
      }),
    };
  }

  const { value, source } = fromVariable("OPENCLAW_GATEWAY_PORT") ?? fromConfig(port?.toString(), "port") ??
    { value: DEFAULT_PORT, source: "the default" };
  if (!/^\d{1,5}$/.test(value) || Number(value) < 1 || Number(value) > 65535) {
    throw new Failure("usage", `${source} is not a port.`, "Give a number from 1 to 65535.");
  }
  const secret = (kind: "token" | "password") =>
    auth.mode && auth.mode !== kind ? variable(kind) : local(kind) ?? variable(kind) ?? distant(kind);
  return {
    url: { value: `${tls?.enabled ? "wss" : "ws"}://127.0.0.1:${value}`, source },
    allowsInsecure,
    secrets: () => ({ token: secret("token"), password: secret("password") }),
    trust: async () => ({ pin: await ownCertificate(config) }),
  };
}

/** These headers are for `gateway.remote.url` alone, and never travel in plain text. */
function edgeAuth(config: OpenClawConfig, url: URL): { lines: Sourced[]; source: string } | undefined {
  const entries = Object.entries(config.gateway.remote.edgeAuth ?? {});
  if (entries.length === 0) return undefined;
  const source = `gateway.remote.edgeAuth in ${config.path}`;
  if (url.protocol !== "wss:") {
    throw new Failure("usage", `${source} is sent only over TLS.`, "Make gateway.remote.url a wss:// address.");
  }
  const lines = entries.map(([name, secret]) => {
    const field = `gateway.remote.edgeAuth.${name}`;
    const value = config.resolve(secret, field, "--header-file") ?? "";
    return { value: `${name}: ${value}`, source: `${field} in ${config.path}` };
  });
  return { lines, source };
}

/** A gateway on this machine is known by its own certificate, which names no loopback address and has no CA. */
async function ownCertificate({ gateway: { tls } }: OpenClawConfig): Promise<Sourced | undefined> {
  const path = userPath(tls?.certPath ?? join(openclawStateFolder(), "gateway", "tls", "gateway-cert.pem"));
  const pem = readOptionalText(path, "the gateway's certificate");
  if (!pem) return undefined;
  try {
    const { X509Certificate } = await import("node:crypto");
    return { value: new X509Certificate(pem).fingerprint256, source: path };
  } catch {
    throw new Failure("usage", `${path} holds no certificate.`, "Restore it, or give --tls-fingerprint.");
  }
}
