/** The flags that say which gateway to reach, and how. */
import { Failure } from "../common/errors.ts";
import { isOnShare, realSpelling } from "../common/paths.ts";
import { LOGIN, loginFileOf, readLogin } from "../gateway/link/stored_login.ts";
import {
  bareHost,
  displayAddress,
  gatewayId,
  type GatewayTarget,
  isLoopback,
  type SecretKind,
} from "../gateway/target.ts";
import { hostAndPort } from "../sandbox/grants.ts";
import { buildLock, isLocked } from "../sandbox/lock.ts";
import type { Flags, FlagTable } from "../common/flags.ts";
import { checkPlainText, parseAddress } from "./address.ts";
import type { Discovered, HeaderLines, Secrets, Trust } from "./discovery.ts";
import { type Sourced, sourcedVariable, userPath, variable } from "./files.ts";
import { chosenLedger } from "./ledger.ts";
import { findInstallation } from "./openclaw_home.ts";
import { placeholderFault } from "./placeholder.ts";
import { chosenProfile, PROFILE_FLAGS } from "./profile.ts";
import {
  headerLines,
  parseCertificates,
  parseFingerprint,
  parseHandedIdentity,
  parseHeaders,
  parseScopes,
} from "./remote_values.ts";
import { readGateways, type StoredGateways } from "./stored_gateways.ts";

export const CONNECTION_FLAGS: FlagTable = {
  ...PROFILE_FLAGS,
  url: { value: "URL", aliases: ["gateway-url"], help: "The gateway (default: from OpenClaw's configuration)" },
  token: { value: "TOKEN", aliases: ["gateway-token"], help: "Its token. Other users can see flags: prefer a file" },
  "token-file": { value: "PATH", aliases: ["gateway-token-file"], help: "Read the token from a file" },
  password: { value: "PASSWORD", aliases: ["gateway-password"], help: "Its password" },
  "password-file": { value: "PATH", aliases: ["gateway-password-file"], help: "Read the password from a file" },
  "ca-file": { value: "PATH", help: "Also trust the certificates in this PEM file" },
  "tls-fingerprint": { value: "SHA256", help: "Accept only the certificate with this fingerprint" },
  header: { value: "'NAME: VALUE'", help: "Send this header to a reverse proxy (repeatable)" },
  "header-file": { value: "PATH", help: "Read such headers from a file, one a line" },
  scopes: { value: "LIST", help: "Ask only for these: read, write, approvals, questions, admin" },
  "identity-file": { value: "PATH", help: 'Connect as the device that "identity export" printed' },
  verbose: { short: "v", help: "Log to stderr" },
};

/** Each has a `-file` form. */
export const SECRET_FLAGS = ["token", "password", "header"];

export interface ConnectionSettings {
  target: GatewayTarget;
  /** The `host:port` pairs that it takes to get there. */
  net: string[];
  /** The files from which a secret is read again once it is refused. */
  read: string[];
  /** Every file that was given with a secret in it. */
  secretPaths: string[];
  /** No flag, variable or lock fixes the address, so a login may choose another. */
  isAddressOpen: boolean;
  /** A login to this very gateway has made `--local` the default. */
  isLocal: boolean;
  /** Why a secret that was given has been left out. */
  placeholder?: Failure;
}

interface LoginOptions {
  /** In place of a stored address, or of the text of `--url`. */
  url?: Sourced;
  /** A secret that cannot be looked up is then no obstacle. */
  asksForSecret?: boolean;
}

export async function connectionSettings(flags: Flags, options: LoginOptions = {}): Promise<ConnectionSettings> {
  const ledgerDir = (isLocked() ? String : realSpelling)(userPath(chosenLedger(flags).value));
  const stored = readGateways(ledgerDir);
  const configured = await gatewayOf(flags, flags.has("url") ? options.url : undefined);
  const isAddressOpen = !flags.has("url") && !isLocked() && configured.url.source !== "OPENCLAW_GATEWAY_URL";
  const chosen = isAddressOpen && (options.url ?? fromLogin(stored.addresses[loginProfile(flags)]));
  const found = chosen ? chosenAtLogin(chosen, configured) : configured;
  const url = parseAddress(found.url.value, found.url.source);
  checkPlainText(url, found.allowsInsecure);
  checkLock(url);

  const given: Secrets = { token: await secretFlag(flags, "token"), password: await secretFlag(flags, "password") };
  const loginFile = await loginFileOf(ledgerDir, url.href);
  const login = readLogin(loginFile, url.href);
  const { secrets, placeholder } = withoutPlaceholders(given.token || given.password ? given : await found.secrets());
  const unresolved = placeholder ?? secrets.unresolved;
  const { token, password } = secrets.token || secrets.password
    ? secrets
    : { token: fromLogin(login?.token), password: fromLogin(login?.password) };
  const { ca, pin } = await trustOf(flags, url, found, stored);
  const headers = await headersOf(flags) ?? loginHeaders(login?.headers) ?? await found.headers?.(url);
  const identity = await fileFlag(flags, "identity") ?? sourcedVariable("CLAW_ACP_IDENTITY") ??
    found.identity?.();
  const lacksSecret = !token && !password && !identity && !options.asksForSecret;
  if (unresolved && lacksSecret && !await hasDeviceToken(ledgerDir, url)) throw unresolved;
  const secretFiles = { token: rereadable(token), password: rereadable(password) };
  const proxy = await proxyOf(url);
  configureRuntime(url, proxy !== undefined);

  const target: GatewayTarget = {
    url: url.href,
    token: token?.value,
    password: password?.value,
    secretFiles,
    loginFile,
    headers: headers && parseHeaders(headers.lines),
    secretHeaders: headers && Object.keys(parseHeaders(headers.lines.filter(({ source }) => source !== "--header"))),
    caCerts: ca && await parseCertificates(ca),
    fingerprint: pin && parseFingerprint(pin),
    proxy: proxy?.value,
    scopes: flags.has("scopes") ? parseScopes(flags.all("scopes")) : undefined,
    identity: identity && await parseHandedIdentity(identity),
    sources: Object.fromEntries(
      Object.entries({ url: found.url, token, password, headers, caCerts: ca, fingerprint: pin, proxy, identity })
        .flatMap(([setting, sourced]) => sourced ? [[setting, sourced.source]] : []),
    ),
  };
  const net = [url.href, ...proxy ? [proxy.value] : []].map(hostAndPort);
  const read = Object.values(secretFiles).filter((path) => path !== undefined);
  const secretPaths = [token, password, identity].flatMap((secret) => secret?.path ?? []).concat(headerFiles(flags));
  const isLocal = stored.local[gatewayId(url.href)] === true;
  return { target, net, read, secretPaths, isAddressOpen, isLocal, placeholder };
}

function withoutPlaceholders({ token, password, unresolved }: Secrets): { secrets: Secrets; placeholder?: Failure } {
  const [ofToken, ofPassword] = [placeholderFault("token", token), placeholderFault("password", password)];
  const secrets = { token: ofToken ? undefined : token, password: ofPassword ? undefined : password, unresolved };
  return { secrets, placeholder: ofToken ?? ofPassword };
}

/** Each of OpenClaw's profiles has a stored address of its own. */
export function loginProfile(flags: Flags): string {
  return (!isLocked() && findInstallation(chosenProfile(flags)).profile) || "default";
}

const fromLogin = (value?: string): Sourced | undefined => value ? { value, source: LOGIN } : undefined;

/** The secrets in OpenClaw's files belong to another gateway. */
function chosenAtLogin(url: Sourced, { allowsInsecure }: Discovered): Discovered {
  const [token, password] = ["OPENCLAW_GATEWAY_TOKEN", "OPENCLAW_GATEWAY_PASSWORD"].map(sourcedVariable);
  return { url, allowsInsecure, secrets: () => ({ token, password }) };
}

function loginHeaders(headers: Record<string, string> = {}): HeaderLines | undefined {
  const lines = Object.entries(headers).map(([name, value]) => ({ value: `${name}: ${value}`, source: LOGIN }));
  return lines.length > 0 ? { lines, source: LOGIN } : undefined;
}

/** A pipe gives its secret only once, and a second read would wait for ever. */
function rereadable(secret?: Sourced): string | undefined {
  return secret?.path && !isOnShare(secret.path) && Deno.statSync(secret.path).isFile ? secret.path : undefined;
}

async function hasDeviceToken(ledgerDir: string, url: URL): Promise<boolean> {
  const { operatorDevice } = await import("../gateway/operator.ts");
  return Boolean(operatorDevice({ url: url.href }, ledgerDir, () => {}).pairing(gatewayId(url.href))?.token);
}

/** A `--url` takes no secret from variables or OpenClaw's files: those belong to another gateway. */
async function gatewayOf(flags: Flags, url = flagValue(flags, "url")): Promise<Discovered> {
  const lock = buildLock();
  if (lock) return { ...(await import("./locked.ts")).discoverLocked(lock), ...url && { url } };
  if (!url) return (await import("./discovery.ts")).discover(chosenProfile(flags));
  return { url, secrets: () => ({}) };
}

/** The runtime refuses another host or port. This also refuses another scheme, and says so in words that help. */
function checkLock(url: URL): void {
  const lock = buildLock();
  if (!lock || displayAddress(url.href) === displayAddress(lock.url)) return;
  const reason = `This build is locked to ${lock.url}, and cannot reach ${displayAddress(url.href)}.`;
  throw new Failure("usage", reason, "Leave out --url.");
}

/** What the user gives for this start hides all that is stored. */
async function trustOf(flags: Flags, url: URL, found: Discovered, stored: StoredGateways): Promise<Trust> {
  const flagged = { ca: await fileFlag(flags, "ca"), pin: flagValue(flags, "tls-fingerprint") };
  const set = { ca: sourcedVariable("CLAW_ACP_CA"), pin: sourcedVariable("CLAW_ACP_TLS_FINGERPRINT") };
  const secure = url.protocol === "wss:";
  const trusted = stored.trust[gatewayId(url.href)];
  const typed = { ca: fromLogin(trusted?.ca), pin: fromLogin(trusted?.pin) };
  const { ca, pin } = [flagged, set, typed].find(({ ca, pin }) => ca ?? pin) ??
    (secure ? await found.trust?.() : undefined) ??
    {};
  if (ca && pin) throw new Failure("usage", `${ca.source} and ${pin.source} are both given.`, "Keep one.");
  const needsTls = ca ?? pin;
  if (secure || !needsTls) return { ca, pin };
  throw new Failure("usage", `${needsTls.source} is given, but a ws:// address has no certificate.`, "Use wss://.");
}

const headerFiles = (flags: Flags) => flags.all("header-file").map((path) => userPath(path));

async function headersOf(flags: Flags): Promise<HeaderLines | undefined> {
  const files = headerFiles(flags).map(async (path) =>
    headerLines({ value: (await textFiles()).readText(path, "the header file"), source: path })
  );
  const lines = [
    ...(await Promise.all(files)).flat(),
    ...flags.all("header").map((value) => ({ value, source: "--header" })),
  ];
  const source = ["header-file", "header"].filter((name) => flags.has(name)).map((name) => `--${name}`).join(" and ");
  return source ? { lines, source } : undefined;
}

/** A locked build may reach its gateway's address only, so it goes there directly. */
async function proxyOf(url: URL): Promise<Sourced | undefined> {
  if (isLoopback(url.hostname) || isLocked()) return undefined;
  const names = [url.protocol === "wss:" ? "HTTPS_PROXY" : "HTTP_PROXY", "ALL_PROXY"];
  const proxy = names.map(eitherCase).find(Boolean);
  return proxy && (await import("./proxy.ts")).proxyFor(url, proxy, eitherCase("NO_PROXY")?.value);
}

const eitherCase = (name: string) => sourcedVariable(name) ?? sourcedVariable(name.toLowerCase());

/** Deno reads these variables when it first connects, and has no other switch for either. */
function configureRuntime(url: URL, proxied: boolean): void {
  if (url.protocol === "wss:") trustSystemRoots();
  // By its own rules, Deno would send even a loopback address through a proxy.
  if (!proxied) Deno.env.set("NO_PROXY", [eitherCase("NO_PROXY")?.value ?? [], bareHost(url)].flat().join());
}

/** Only before this process first connects, to whichever address. */
export function trustSystemRoots(): void {
  if (variable("DENO_TLS_CA_STORE")) return;
  Deno.env.set("DENO_TLS_CA_STORE", "system,mozilla");
  // With one that it cannot open, Deno makes no connection at all, not even without TLS.
  if (isStale(Deno.env.get("SSL_CERT_FILE"))) Deno.env.delete("SSL_CERT_FILE");
}

function isStale(file: string | undefined): boolean {
  try {
    return file !== undefined && Deno.readFileSync(file).length === 0;
  } catch (error) {
    return !(error instanceof Deno.errors.NotCapable); // The runtime may read what a locked build may not.
  }
}

async function secretFlag(flags: Flags, kind: SecretKind): Promise<Sourced | undefined> {
  if (flags.has(kind) && flags.has(`${kind}-file`)) {
    throw new Failure("usage", `--${kind} and --${kind}-file are both given.`, "Keep one.");
  }
  return await fileFlag(flags, kind) ?? flagValue(flags, kind);
}

// The decoder is loaded only if a flag names a file.
const textFiles = () => import("./text_files.ts");

async function fileFlag(flags: Flags, kind: string): Promise<Sourced | undefined> {
  const typed = flags.text(`${kind}-file`);
  if (!typed) return undefined;
  const [path, { readCaFile, readSecret }] = [userPath(typed), await textFiles()];
  const read = kind === "ca" ? readCaFile : readSecret;
  return { value: read(path, `the ${kind} file`), source: `--${kind}-file ${typed}`, path };
}

function flagValue(flags: Flags, name: string): Sourced | undefined {
  const value = flags.text(name)?.trim();
  return value ? { value, source: `--${name}` } : undefined;
}
