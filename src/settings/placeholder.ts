/** What OpenClaw prints in place of a secret. Sent as one, it would only count towards a lockout. */
import { Failure } from "../common/errors.ts";
import type { SecretKind } from "../gateway/target.ts";
import type { Sourced } from "./files.ts";

const PLACEHOLDER = "__OPENCLAW_REDACTED__";

const REMEDIES: Record<SecretKind, string> = {
  token: 'In a terminal on the gateway\'s host, "openclaw gateway auth-token --show" prints the real one.',
  password: "OpenClaw never prints it: read gateway.auth.password in openclaw.json on the gateway's host.",
};

/** Undefined for any other secret. One that was copied out of JSON may have kept its quotes. */
export function placeholderFault(kind: SecretKind, secret: Sourced | undefined): Failure | undefined {
  if (!secret?.value.includes(PLACEHOLDER)) return undefined;
  const reason = `${secret.source} gives ${PLACEHOLDER}, which OpenClaw prints to hide a ${kind}.`;
  return new Failure("usage", reason, REMEDIES[kind]);
}
