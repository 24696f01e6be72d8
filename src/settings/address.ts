/** Checks a gateway address before any secret can go to it. */
import { Failure } from "../common/errors.ts";
import type { Flags } from "../common/flags.ts";
import { displayAddress, gatewayId, isLoopback } from "../gateway/target.ts";
import { variable } from "./files.ts";

const PRIVATE_ADDRESSES = [
  /^10(\.\d+){3}$/,
  /^172\.(1[6-9]|2\d|3[01])(\.\d+){2}$/,
  /^(192\.168|169\.254)(\.\d+){2}$/,
  /^100\.(6[4-9]|[7-9]\d|1[01]\d|12[0-7])(\.\d+){2}$/, // Shared address space, which Tailscale uses.
  /^\[(f[cd][0-9a-f]{2}|fe[89ab][0-9a-f]):/,
];
const PRIVATE_NAME = /\.(local|ts\.net)\.?$/;

/** A URL's host may hold characters such as `*`, which would widen the grant that is made from it. */
export function hasPlainHost(url: URL): boolean {
  return /^([\w-]+(\.[\w-]+)*\.?|\[[\da-f:]+\])$/.test(url.hostname);
}

/** `source` names where the address came from. The address itself is not quoted: a misplaced secret may be there. */
export function parseAddress(text: string, source: string): URL {
  // Only a login can try both schemes. Here nothing leaves this machine in plain text unless the user has said so.
  const { first, plain } = withScheme(text);
  const url = URL.parse(plain && isLoopback(new URL(plain).hostname) ? plain : first.replace(/^http/i, "ws"));
  if (!url || (url.protocol !== "ws:" && url.protocol !== "wss:") || !hasPlainHost(url)) {
    throw new Failure(
      "usage",
      `${source} is not a gateway address.`,
      "Write it as ws://127.0.0.1:18789 or wss://host.",
    );
  }
  if (url.username || url.password) {
    throw new Failure("usage", `${source} has a user or a password in it.`, "Use --password-file or --header-file.");
  }
  url.hash = "";
  return url;
}

/** The id of the gateway that `--url` names, for a command that does not connect to it. */
export function flaggedGateway(flags: Flags): string | undefined {
  const url = flags.text("url");
  return url && gatewayId(parseAddress(url, "--url").href);
}

export const isInsecureAllowed = (lookUp = variable): boolean => lookUp("OPENCLAW_ALLOW_INSECURE_PRIVATE_WS") === "1";

const isPrivateAddress = (host: string) => isLoopback(host) || PRIVATE_ADDRESSES.some((range) => range.test(host));

/**
 * What a login makes of an address that may lack its scheme: TLS first, and then `plain`, if there is none there.
 * A name has no `plain`, since it may lead anywhere. Nor has the port of HTTPS.
 */
export function withScheme(typed: string): { first: string; plain?: string } {
  const text = typed.trim();
  // A bare word may be a secret that was pasted too early, which must not go to a name server.
  if (!/^([\w-]+(\.[\w-]+)+|localhost|\[[\da-f:]+\])(:\d+)?$/i.test(text)) return { first: text };
  const url = URL.parse(`wss://${text}`);
  return { first: `wss://${text}`, ...url?.port && isPrivateAddress(url.hostname) && { plain: `ws://${text}` } };
}

export function checkPlainText(url: URL, allowInsecure = isInsecureAllowed()): void {
  const isPrivate = isPrivateAddress(url.hostname) || PRIVATE_NAME.test(url.hostname);
  if (url.protocol === "wss:" || isPrivate || allowInsecure) return;
  throw new Failure(
    "usage",
    `${displayAddress(url.href)} would carry secrets in plain text.`,
    "Use wss://, or set OPENCLAW_ALLOW_INSECURE_PRIVATE_WS=1 if that name is on a network you trust.",
  );
}
