/** Finds the gateway and its secret where `openclaw acp` would, when no `--url` is given. */
import { Failure } from "../../errors.ts";
import { OpenClawConfig, type Secret } from "./openclaw_config.ts";

/** A setting, and where it came from. */
export interface Sourced {
  value: string;
  source: string;
}

export interface Discovered {
  url: Sourced;
  /** Asked for only if no flag gives a secret, so that one which cannot be read does not stand in the way. */
  secrets(): { token?: Sourced; password?: Sourced };
  allowsInsecure: boolean;
}

const DEFAULT_PORT = "18789";

export function discover({ configOnly = false } = {}): Discovered {
  const config = new OpenClawConfig();
  const { mode, port, tls, auth, remote } = config.gateway;
  const allowsInsecure = config.variable("OPENCLAW_ALLOW_INSECURE_PRIVATE_WS") === "1";
  const sourced = (value: string | undefined, source: string) => value ? { value, source } : undefined;
  const fromVariable = (name: string) => sourced(config.variable(name), name);
  const fromConfig = (value: Secret | undefined, field: string) =>
    sourced(config.resolve(value, `gateway.${field}`), `gateway.${field} in ${config.path}`);

  const variable = (kind: "token" | "password") => fromVariable(`OPENCLAW_GATEWAY_${kind.toUpperCase()}`);
  const local = (kind: "token" | "password") => fromConfig(auth[kind], `auth.${kind}`);
  const distant = (kind: "token" | "password") => fromConfig(remote[kind], `remote.${kind}`);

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
      secrets: () => ({
        token: distant("token") ?? variable("token") ?? (remote.password ? undefined : local("token")),
        password: variable("password") ?? distant("password") ?? (remote.token ? undefined : local("password")),
      }),
    };
  }

  const { value, source } = fromVariable("OPENCLAW_GATEWAY_PORT") ?? fromConfig(port?.toString(), "port") ??
    { value: DEFAULT_PORT, source: "the default" };
  const secret = (kind: "token" | "password") =>
    auth.mode && auth.mode !== kind ? variable(kind) : local(kind) ?? variable(kind) ?? distant(kind);
  return {
    url: { value: `${tls?.enabled ? "wss" : "ws"}://127.0.0.1:${value}`, source },
    allowsInsecure,
    secrets: () => ({ token: secret("token"), password: secret("password") }),
  };
}
