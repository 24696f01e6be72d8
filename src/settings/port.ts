/** The port of a gateway on this machine. */
import { Failure } from "../common/errors.ts";
import type { Sourced } from "./files.ts";

const DEFAULT_PORT = 18789;
const DEV_PORT = 19001;

export interface PortSettings {
  /** The profile in force, unless that is the default one. */
  profile?: string;
  /** Whether a flag chose that profile. */
  flagged: boolean;
  variable?: Sourced;
  configured(): Sourced | undefined;
}

export function localPort({ profile, flagged, variable, configured }: PortSettings): Sourced {
  // Docker Compose's files give the variable as HOST:PORT.
  if (variable) return checked({ ...variable, value: variable.value.replace(/^(\[[^\]]+\]|[^:]+):/, "") });
  if (flagged && profile === "dev") return { value: `${DEV_PORT}`, source: "the dev profile" };
  const given = configured();
  if (given) return checked(given);
  if (profile) return { value: `${profilePort(profile)}`, source: `the name of the profile ${profile}` };
  return { value: `${DEFAULT_PORT}`, source: "the default" };
}

function checked(port: Sourced): Sourced {
  if (/^\d+$/.test(port.value) && Number(port.value) >= 1 && Number(port.value) <= 65535) return port;
  throw new Failure("usage", `${port.source} is not a port.`, "Give a number from 1 to 65535.");
}

/** OpenClaw spreads profiles over 20000 to 59999 by the 32-bit FNV-1a hash of their names. */
function profilePort(name: string): number {
  const hash = new TextEncoder().encode(name).reduce((sum, byte) => Math.imul(sum ^ byte, 0x01000193), 0x811c9dc5);
  return 20_000 + (hash >>> 0) % 40_000;
}
