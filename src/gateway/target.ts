/** Which gateway to reach, and how. Plain data: the main thread works it out and hands it to the worker. */
import { percentDecoded } from "../common/percent.ts";
import type { Identity } from "./link/handed_identity.ts";

export const ALL_SCOPES = [
  "operator.read",
  "operator.write",
  "operator.admin",
  "operator.approvals",
  "operator.questions",
] as const;

export type Scope = typeof ALL_SCOPES[number];

export type SecretKind = "token" | "password";

export interface GatewayTarget {
  /** A `ws:` or `wss:` address. */
  url: string;
  token?: string;
  password?: string;
  /** The files that those came from, to be read again after a refusal. */
  secretFiles?: Partial<Record<SecretKind, string>>;
  /** Where `login` keeps its secret for this gateway, which is tried when the one given is refused. */
  loginFile?: string;
  /** The source of a refused secret, once the stored one has taken its place. */
  overruled?: string;
  /** Sent with the upgrade request, for a reverse proxy that demands them. */
  headers?: Record<string, string>;
  /** The names of those that came from a header file or from `edgeAuth`, where secrets are kept. */
  secretHeaders?: string[];
  /** Certificates in PEM form, trusted beside the system's roots. */
  caCerts?: string[];
  /** The SHA-256, in lower-case hex, of the one certificate to accept. It replaces every other check of it. */
  fingerprint?: string;
  /** The address of a forward proxy, which may hold a user and a password. */
  proxy?: string;
  /** Large frames are common, as the results of lent tools are. */
  sendsMuch?: boolean;
  /** Exactly what to ask for. Without it, what the gateway has granted before, or else everything. */
  scopes?: Scope[];
  /** An identity that was paired elsewhere, used in place of the one in the ledger directory. */
  identity?: Identity;
  /** Where each setting came from, in words for the user. */
  sources?: Partial<Record<Setting, string>>;
}

export type Setting = Exclude<
  keyof GatewayTarget,
  "sources" | "sendsMuch" | "secretFiles" | "secretHeaders" | "loginFile" | "overruled"
>;

export function isLoopback(hostname: string): boolean {
  return hostname === "localhost" || hostname === "[::1]" || /^127(\.\d+){3}$/.test(hostname);
}

/** The address without a user or a query, either of which may hold a secret. */
export function displayAddress(address: string): string {
  const url = new URL(address);
  return `${url.protocol}//${url.host}${url.pathname.replace(/\/+$/, "")}`;
}

/** The name under which a gateway's threads and device token are stored. All names of loopback are one host. */
export function gatewayId(address: string): string {
  const url = new URL(address);
  if (url.hostname === "localhost" || url.hostname === "[::1]") url.hostname = "127.0.0.1";
  return displayAddress(url.href);
}

const knownSecrets = new WeakMap<GatewayTarget, string[]>();

/** So that masking one secret never leaves the rest of another that holds it. */
const longestFirst = (a: string, b: string) => b.length - a.length;

/** All that is to be masked. The list may be kept: it is always the same one, and `replaceSecret` adds to it. */
export function secretsOf(target: GatewayTarget): readonly string[] {
  return secretList(target);
}

/** The former secret stays masked. */
export function replaceSecret(target: GatewayTarget, kind: SecretKind, secret: string): void {
  const secrets = secretList(target);
  if (!secrets.includes(secret)) secrets.push(secret);
  secrets.sort(longestFirst);
  target[kind] = secret;
}

function secretList(target: GatewayTarget): string[] {
  const secrets = knownSecrets.get(target) ?? givenSecrets(target);
  knownSecrets.set(target, secrets);
  return secrets;
}

const CREDENTIAL_NAME =
  /auth|token|secret|key|pass|pw|cred|cookie|session|sig|jwt|bearer|access|assertion|code|otp|pin$/i;

/** As in "platform", "Data Science", "eu-west-1" or "application/json". */
const ORDINARY_WORD = /^(\p{Lu}?\p{Ll}{0,14}|\p{Lu}{1,5}|v?\d{1,4})$/u;
/** More words than these may be a passphrase, or a key written in groups. */
const MOST_ORDINARY_WORDS = 3;

/** Whatever is not plainly a few ordinary words counts as a key. */
function looksLikeKey(value: string): boolean {
  const words = value.split(/[ ,./_-]+/);
  return words.length > MOST_ORDINARY_WORDS || !words.every((word) => ORDINARY_WORD.test(word));
}

function headerSecrets({ headers = {}, secretHeaders = [] }: GatewayTarget): (string | undefined)[] {
  return Object.entries(headers).flatMap(([name, value]) => {
    const keys = [value, ...value.split(/[\s;,="]+/)].filter(looksLikeKey);
    if (!secretHeaders.includes(name) && !CREDENTIAL_NAME.test(name)) return keys;
    // In "Bearer abc", the last word alone is the secret.
    return [value, value.split(" ").at(-1), ...keys];
  });
}

/** Each as it is written in the address, and decoded. */
function querySecrets(url: string): string[] {
  return new URL(url).search.slice(1).split("&").flatMap((pair) => {
    const [[name, value] = ["", ""]] = new URLSearchParams(pair);
    const written = pair.slice(pair.indexOf("=") + 1);
    return CREDENTIAL_NAME.test(name) || looksLikeKey(value || written) ? [value, written] : [];
  });
}

function givenSecrets(target: GatewayTarget): string[] {
  const { url, token, password, proxy, identity } = target;
  const proxyPassword = proxy && new URL(proxy).password;
  return [
    token,
    password,
    ...headerSecrets(target),
    ...querySecrets(url),
    ...proxyPassword ? [proxyPassword, percentDecoded(proxyPassword)] : [],
    ...identity ? [identity.text, identity.key.privateKey, identity.pairing.token] : [],
  ].filter((secret): secret is string => Boolean(secret)).sort(longestFirst);
}

/** The host without the brackets that an IPv6 address has in a URL. */
export function bareHost(url: URL): string {
  return url.hostname.replace(/^\[|\]$/g, "");
}
