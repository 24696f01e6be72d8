/** What may stand between this machine and a gateway that is up, each with its own remedy. */
import { Failure, type FailureKind, sentence } from "../../common/errors.ts";
import { displayAddress, type GatewayTarget } from "../target.ts";

export class DialError extends Failure {
  override readonly name = "DialError";

  constructor(readonly at: "proxy" | "tls" | "reverse proxy", kind: FailureKind, reason: string, remedy: string) {
    super(kind, reason, remedy);
  }
}

/** Reads a failed dial. The runtime reports one only as text. */
export function dialErrorIn(reason: string, { url, headers = {}, proxy }: GatewayTarget): DialError | undefined {
  const address = displayAddress(url);
  const status = reason.match(/(?:status code|server response): (30\d|40[13])/i)?.[1];
  if (status) {
    const sent = Object.keys(headers).join(", ");
    return new DialError(
      "reverse proxy",
      "credentials",
      `${address} answered HTTP ${status}, as a reverse proxy does that wants a sign-in.`,
      sent ? `Check the address, and the headers ${sent}.` : "Give the header that it demands with --header-file.",
    );
  }
  if (/load platform certificates/i.test(reason)) {
    const remedy = "Correct or unset SSL_CERT_FILE and SSL_CERT_DIR.";
    return new DialError("tls", "usage", `This system's root certificates cannot be read: ${sentence(reason)}`, remedy);
  }
  if (/certificate/i.test(reason)) {
    return new DialError(
      "tls",
      "unreachable",
      `The certificate of ${address} is not trusted: ${sentence(reason.replace(/^invalid peer certificate: /, ""))}`,
      "Give its CA with --ca-file, or pin a self-signed one with --tls-fingerprint.",
    );
  }
  if (/corrupt message|wrong version number/i.test(reason)) {
    return new DialError("tls", "unreachable", `${address} does not speak TLS.`, "Check the port, or use ws://.");
  }
  if (!proxy || /status code|server response/i.test(reason)) return undefined;
  return new DialError(
    "proxy",
    "unreachable",
    `Cannot reach ${address} through the proxy ${new URL(proxy).host}: ${sentence(reason)}`,
    "Check the proxy and the gateway, or add the gateway's host to NO_PROXY.",
  );
}

export function needsTls({ url }: GatewayTarget): DialError {
  return new DialError("tls", "unreachable", `${displayAddress(url)} speaks TLS, which ws:// does not.`, "Use wss://.");
}

export function wrongPin({ url, fingerprint }: GatewayTarget, presented: string): DialError {
  return new DialError(
    "tls",
    "unreachable",
    `The certificate of ${displayAddress(url)} has the fingerprint ${presented}, not the pinned ${fingerprint}.`,
    "Nothing was sent. If the gateway's owner confirms the new one, give it with --tls-fingerprint.",
  );
}
