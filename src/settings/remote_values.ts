/** Checks the values that a remote gateway needs. An error names where a value came from, and never quotes it. */
import { Failure } from "../common/errors.ts";
import { ALL_SCOPES, type Scope } from "../gateway/target.ts";
import { didYouMean } from "../common/suggest.ts";
import type { Sourced } from "./files.ts";

const HEADER = /^([\w!#$%&'*+.^`|~-]+)[ \t]*:[ \t]*([!-~][\t -~]*)$/;
const UPGRADE_HEADER = /^(host|connection|upgrade|content-length|transfer-encoding|sec-websocket-.*)$/;

/** Names become lower case, so that a later line replaces an earlier one however each is spelled. */
export function parseHeaders(lines: Sourced[]): Record<string, string> {
  return Object.fromEntries(lines.map(({ value: line, source }) => {
    const [, spelling, value] = line.trim().match(HEADER) ?? [];
    if (!spelling || !value) {
      throw new Failure("usage", `${source} is not a header.`, 'Write it as "Name: value", in ASCII, on one line.');
    }
    const name = spelling.toLowerCase();
    if (!UPGRADE_HEADER.test(name)) return [name, value];
    throw new Failure("usage", `${source} sets ${name}, which belongs to the WebSocket itself.`, "Leave it out.");
  }));
}

/** The lines of a header file, without blank ones and comments. */
export function headerLines({ value: text, source }: Sourced): Sourced[] {
  const lines = text.split(/\r\n?|\n/)
    .map((line, index) => ({ value: line.trim(), source: `Line ${index + 1} of ${source}` }))
    .filter(({ value }) => value && !value.startsWith("#"));
  if (lines.length > 0) return lines;
  throw new Failure("usage", `${source} holds no header.`, 'Write one "Name: value" on each line.');
}

/** Takes the forms that OpenClaw and `openssl x509 -fingerprint -sha256` print. */
export function parseFingerprint({ value, source }: Sourced): string {
  const hex = value.toLowerCase().replace(/^\s*sha-?256( fingerprint)?\s*[:=]?/, "").replace(/[\s:]/g, "");
  if (/^[0-9a-f]{64}$/.test(hex)) return hex;
  throw new Failure("usage", `${source} is not a SHA-256 fingerprint.`, "Give its 64 hex digits; colons are fine.");
}

export async function parseCertificates({ value, source }: Sourced): Promise<string[]> {
  const { X509Certificate } = await import("node:crypto");
  const refusal = (fault: string) =>
    new Failure("usage", `${source} holds ${fault} certificate.`, "Give the CA's certificate in PEM form.");
  const blocks = [...value.matchAll(/-----BEGIN CERTIFICATE-----([^-]*)-----END CERTIFICATE-----/g)];
  if (blocks.length === 0) throw refusal("no");
  try {
    return blocks.map(([, base64 = ""]) => new X509Certificate(Uint8Array.fromBase64(base64)).toString());
  } catch {
    throw refusal("a damaged");
  }
}

/** `read` is short for `operator.read`. */
export function parseScopes(lists: string[]): Scope[] {
  const short = (scope: string) => scope.replace(/^operator\./, "");
  const names = ALL_SCOPES.map(short);
  const words = lists.join().toLowerCase().split(/[\s,]+/).filter(Boolean).map(short);
  const unknown = words.find((word) => !names.includes(word));
  if (words.length > 0 && unknown === undefined) return ALL_SCOPES.filter((scope) => words.includes(short(scope)));
  const remedy = didYouMean(unknown ?? "", names) ?? `Use some of: ${names.join(", ")}.`;
  throw new Failure("usage", `--scopes has no scope "${unknown ?? ""}".`, remedy);
}

export async function parseHandedIdentity({ value, source }: Sourced) {
  const identity = (await import("../gateway/link/handed_identity.ts")).parseIdentity(value);
  if (identity) return identity;
  throw new Failure("usage", `${source} is not an identity.`, 'Give the whole line that "identity export" prints.');
}
