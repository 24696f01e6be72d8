/**
 * The gateway aborts a run whose tool call has gone on for 15 minutes with no other activity in the session, and a
 * tool's own updates do not count. The end of any tool call does, and only an SDK module can report one.
 * @module
 */

const DIAGNOSTICS = "openclaw/plugin-sdk/diagnostic-runtime";
const INTERVAL_MS = 60_000;

type Emit = (event: object) => void;

/** Undefined on a release that has moved the module. Nothing else depends on it. */
const loaded: Promise<Emit | undefined> = import(DIAGNOSTICS).then((sdk) => sdk.emitDiagnosticEvent, () => undefined);

export const allowsLongCalls = async (): Promise<boolean> => await loaded !== undefined;

export async function keptAlive<Result>(sessionKey: string, call: Promise<Result>): Promise<Result> {
  const event = { type: "tool.execution.completed", sessionKey, toolName: "project_wait", durationMs: INTERVAL_MS };
  const timer = setInterval(() => loaded.then((emit) => emit?.(event)).catch(() => {}), INTERVAL_MS);
  try {
    return await call;
  } finally {
    clearInterval(timer);
  }
}
