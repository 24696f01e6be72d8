/** Every way in which gateway releases differ, as far as a client must choose between them. */
import type { Hello } from "./link/handshake.ts";
import type { Scope } from "./target.ts";

export interface Dialect {
  /** Without this, thinking is only in the stored rows. */
  streamsThinking: boolean;
  /** A session may exist before its first turn. Without this, one that does fails its later turns for 45 s. */
  createsSessions: boolean;
  /** A send during a run is steered into that run, unless it asks to follow it. */
  steersSends: boolean;
  /** A send straight after a run's last event is acknowledged and then lost. */
  losesEarlySends: boolean;
  /** A run that a crash cut short goes on after the restart, under a new id. */
  resumesRuns: boolean;
  forksSessions: boolean;
  hasPermissionModes: boolean;
  hasQuestions: boolean;
  hostsNodeTools: boolean;
  /** An admin can send text that is not parsed. Earlier releases take the same flag, and still cut directives out. */
  suppressesCommands: boolean;
}

/** Releases are numbered by year and month. Those between the two that were tried get the older, safer ways. */
export function dialectOf({ server }: Hello): Dialect {
  const [year = Infinity, month = 0] = server.version.match(/^\d{4}\.\d+/)?.[0].split(".").map(Number) ?? [];
  const current = year > 2026 || month >= 9;
  return {
    streamsThinking: current,
    createsSessions: current,
    steersSends: current,
    losesEarlySends: !current,
    resumesRuns: current,
    forksSessions: current,
    hasPermissionModes: current,
    hasQuestions: current,
    hostsNodeTools: current,
    suppressesCommands: current,
  };
}

export function hasScope({ auth }: Hello, scope: Scope): boolean {
  return auth.scopes.includes(scope) || auth.scopes.includes("operator.admin");
}
