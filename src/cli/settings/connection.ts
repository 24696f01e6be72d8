/** The flags that say which gateway to reach, and how. */
import { Failure } from "../../errors.ts";
import { type GatewayTarget, isLoopback } from "../../gateway/target.ts";
import { hostAndPort } from "../../sandbox/grants.ts";
import type { Flags, FlagTable } from "../flags.ts";
import { checkPlainText, parseAddress } from "./address.ts";
import type { Discovered, Sourced } from "./discovery.ts";
import { readSecret, userPath, variable } from "./files.ts";

export const CONNECTION_FLAGS: FlagTable = {
  url: { value: "URL", aliases: ["gateway-url"], help: "The gateway (default: from OpenClaw's configuration)" },
  token: { value: "TOKEN", aliases: ["gateway-token"], help: "Its token. Other users can see flags: prefer a file" },
  "token-file": { value: "PATH", aliases: ["gateway-token-file"], help: "Read the token from a file" },
  password: { value: "PASSWORD", aliases: ["gateway-password"], help: "Its password" },
  "password-file": { value: "PATH", aliases: ["gateway-password-file"], help: "Read the password from a file" },
  verbose: { short: "v", help: "Log to stderr" },
};

export interface ConnectionSettings {
  target: GatewayTarget;
  /** The `host:port` pairs that it takes to get there. */
  net: string[];
  sources: { url: string; secret?: string };
}

export async function connectionSettings(flags: Flags): Promise<ConnectionSettings> {
  const found = await addressOf(flags);
  const url = parseAddress(found.url.value, found.url.source);
  checkPlainText(url, found.allowsInsecure);
  const given = { token: secretFlag(flags, "token"), password: secretFlag(flags, "password") };
  const { token, password } = given.token || given.password ? given : found.secrets();
  // Deno would send even a loopback address through a proxy.
  if (isLoopback(url.hostname)) {
    Deno.env.set("NO_PROXY", `${url.hostname},${variable("NO_PROXY") ?? variable("no_proxy") ?? ""}`);
  }
  return {
    target: { url: url.href, token: token?.value, password: password?.value },
    net: [hostAndPort(url.href)],
    sources: { url: found.url.source, secret: (token ?? password)?.source },
  };
}

/** A `--url` takes no secret but from flags: the stored ones belong to another gateway. */
async function addressOf(flags: Flags): Promise<Discovered> {
  const value = flags.text("url");
  if (!value) return (await import("./discovery.ts")).discover();
  const allowsInsecure = variable("OPENCLAW_ALLOW_INSECURE_PRIVATE_WS") === "1";
  return { url: { value, source: "--url" }, secrets: () => ({}), allowsInsecure };
}

function secretFlag(flags: Flags, kind: "token" | "password"): Sourced | undefined {
  const [inline, file] = [flags.text(kind), flags.text(`${kind}-file`)];
  if (inline && file) throw new Failure("usage", `--${kind} and --${kind}-file are both given.`, "Keep one.");
  if (file) return { value: readSecret(userPath(file), `${kind} file`), source: `--${kind}-file` };
  return inline ? { value: inline.trim(), source: `--${kind}` } : undefined;
}
