/** Asks for whatever the gateway wants next, until it lets this device in. Only workers speak to the gateway. */
import { Failure, type FailureKind } from "../../common/errors.ts";
import { LOGIN } from "../../gateway/link/stored_login.ts";
import type { Need } from "../../gateway/login.ts";
import { displayAddress, type GatewayTarget, type SecretKind } from "../../gateway/target.ts";
import { isLocked } from "../../sandbox/lock.ts";
import type { Flags } from "../../common/flags.ts";
import { readCaFile } from "../text_files.ts";
import { type ConnectionSettings, connectionSettings } from "../connection.ts";
import { withScheme } from "../address.ts";
import { type Sourced, userPath } from "../files.ts";
import { placeholderFault } from "../placeholder.ts";
import { parseCertificates, parseFingerprint, parseHeaders } from "../remote_values.ts";
import { ask, say, untilValid } from "./questions.ts";

/** The source of what the user has just typed. */
export const TYPED = "What you typed";

/** A gateway locks out an address that keeps guessing. */
const MOST_SECRETS = 3;

/** What there is to know about a gateway before choosing `--local`. */
export interface Survey {
  isElsewhere: boolean;
  /** Why it could not use tools on this machine yet, and the remedy. */
  obstacle?: string;
}

export interface Refusal {
  need?: Need;
  /** The port has no TLS. It is `lost` if this device has been let in there over TLS, or was given a certificate for it. */
  tls?: "absent" | "lost";
  kind: FailureKind;
  reason: string;
  remedy: string;
}

/** Connects once. It gives nothing if that worked, and no survey was made. */
export type Attempt = (connection: ConnectionSettings) => Promise<Refusal | Survey | undefined>;

export interface Admitted {
  target: GatewayTarget;
  /** A secret that the settings give, and the gateway refuses. */
  refused?: { kind: SecretKind; source: string };
  survey?: Survey;
}

interface Candidate extends ConnectionSettings {
  /** The same place without TLS, if the user named no scheme and it is private. */
  plain?: Sourced;
}

export async function getAdmitted(flags: Flags, attempt: Attempt): Promise<Admitted> {
  const flagged = flags.text("url");
  let connection = await candidateAt(flags, flagged ? { value: flagged, source: "--url" } : undefined);
  if (connection.placeholder) say(connection.placeholder.message);
  const { isAddressOpen } = connection;
  let refused: Admitted["refused"];
  let secretsTyped = 0;
  while (true) {
    const { target } = connection;
    const answer = await attempt(connection);
    if (!answer || "isElsewhere" in answer) return { target, refused, survey: answer };
    const { need, tls, kind, reason, remedy } = answer;
    const plain = tls === "absent" && connection.plain && await candidateAt(flags, connection.plain);
    // A proxy would read the secret, and may be anywhere.
    if (plain && !plain.target.proxy) {
      say(`${reason} Since that address is private, trying ${displayAddress(plain.target.url)}, without encryption.`);
      connection = plain;
    } else if (need === "address" && isAddressOpen) {
      say(tls ? `${reason} ${remedy}` : reason);
      connection = await untilValid(() => askAddress(flags, target.url)) ?? connection;
      if (connection.target !== target) refused = undefined;
    } else if ((need === "token" || need === "password") && secretsTyped++ < MOST_SECRETS) {
      say(reason);
      const source = target.sources?.[need];
      if (source && source !== TYPED && source !== LOGIN) refused = { kind: need, source };
      amend(target, {
        token: undefined,
        password: undefined,
        [need]: await untilValid(() => askSecret(need, target.url)),
      });
    } else if (need === "certificate" && !isLocked() && !hasGivenTrust(target)) {
      say(reason);
      amend(target, { caCerts: undefined, fingerprint: undefined, ...await untilValid(askTrust) });
    } else if (need === "header") {
      say(reason);
      const headers = { ...target.headers, ...await untilValid(askHeader) };
      amend(target, { headers });
      target.secretHeaders = Object.keys(headers);
    } else {
      throw new Failure(kind, reason, lastRemedy(need) ?? remedy);
    }
  }
}

/** Without `given`, at the address that the settings have. */
async function candidateAt(flags: Flags, given: Sourced | undefined): Promise<Candidate> {
  if (!given) return await connectionSettings(flags, { asksForSecret: true });
  const { first, plain } = withScheme(given.value);
  const connection = await connectionSettings(flags, { url: { ...given, value: first }, asksForSecret: true });
  return { ...connection, ...plain && { plain: { ...given, value: plain } } };
}

function lastRemedy(need: Refusal["need"]): string | undefined {
  if (need === "token" || need === "password") return `Look up its gateway.auth.${need}, then log in again.`;
  if (!isLocked()) return undefined;
  if (need === "address") return "This build is locked to that address, so login cannot choose another.";
  if (need !== "certificate") return undefined;
  return 'This build is locked, so login cannot store a certificate. Put "ca.pem" or "tls-fingerprint" in the ledger directory.';
}

/** One from a flag or a variable would win over whatever is stored. */
function hasGivenTrust({ sources = {} }: GatewayTarget): boolean {
  return [sources.caCerts, sources.fingerprint].some((source) => source && source !== TYPED && source !== LOGIN);
}

function amend(target: GatewayTarget, typed: Partial<GatewayTarget>): void {
  const sources = Object.entries(typed).map(([setting, value]) => [setting, value && TYPED]);
  Object.assign(target, typed, { secretFiles: {}, sources: { ...target.sources, ...Object.fromEntries(sources) } });
}

async function askAddress(flags: Flags, tried: string): Promise<Candidate | undefined> {
  const typed = ask(`Gateway address, as HOST:PORT or wss://HOST (Enter tries ${displayAddress(tried)} again)`);
  if (!typed) return undefined;
  const connection = await candidateAt(flags, { value: typed, source: TYPED });
  checkStorable(connection.target.url);
  return connection;
}

export function checkStorable(url: string): void {
  if (!new URL(url).search) return;
  throw new Failure("usage", "The address has a query, which may hold a secret and is not stored.", "Leave it out.");
}

/** Each question stands alone, since Zed's terminal may open with the line before it out of sight. */
function askSecret(kind: SecretKind, url: string): string {
  const question = `The ${kind} of ${displayAddress(url)}, from gateway.auth.${kind} on its host (not shown)`;
  const secret = ask(question, { hidden: true });
  const placeholder = placeholderFault(kind, { value: secret, source: TYPED });
  if (placeholder) throw placeholder;
  if (secret && !/\p{Cc}/u.test(secret)) return secret;
  throw new Failure("usage", `That is no ${kind}.`, "Paste it, or press Ctrl-C to give up.");
}

async function askTrust(): Promise<Pick<GatewayTarget, "caCerts" | "fingerprint">> {
  const value = ask(
    "The SHA-256 fingerprint of the gateway's certificate, from its owner, or the path of its CA's PEM file",
  );
  if (!/[/\\.]/.test(value)) return { fingerprint: parseFingerprint({ value, source: TYPED }) };
  return { caCerts: await parseCertificates({ value: readCaFile(userPath(value), "the CA file"), source: value }) };
}

function askHeader(): Record<string, string> {
  const value = ask('A header that the reverse proxy demands, as "Name: value" (not shown)', { hidden: true });
  return parseHeaders([{ value, source: TYPED }]);
}
