/** The settings of a locked build, which can read variables and its ledger directory, and nothing of OpenClaw's. */
import { join } from "node:path";
import type { Lock } from "../sandbox/lock.ts";
import type { Discovered } from "./discovery.ts";
import { type Sourced, sourcedVariable } from "./files.ts";
import { exists } from "./openclaw_home.ts";
import { headerLines } from "./remote_values.ts";
import { readSecret, readText } from "./text_files.ts";

export function discoverLocked({ url, ledgerDir }: Lock): Discovered {
  const stored = (name: string, read = readSecret): Sourced | undefined => {
    const path = join(ledgerDir, name);
    return exists(path) ? { value: read(path, `the ${name} file`), source: path, path } : undefined;
  };
  return {
    url: { value: url, source: "this locked build" },
    allowsInsecure: true, // The build has checked the address.
    secrets: () => ({
      token: sourcedVariable("OPENCLAW_GATEWAY_TOKEN") ?? stored("token"),
      password: sourcedVariable("OPENCLAW_GATEWAY_PASSWORD") ?? stored("password"),
    }),
    trust: () => ({ ca: stored("ca.pem", readText), pin: stored("tls-fingerprint") }),
    headers: () => {
      const file = stored("headers", readText);
      return file && { lines: headerLines(file), source: file.source };
    },
    identity: () => stored("identity"),
  };
}
