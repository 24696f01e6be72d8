/** Where OpenClaw keeps its own files. claw-acp only ever reads them. */
import { join } from "node:path";
import { isGranted } from "../../sandbox/lock.ts";
import { homeFolder, userPath, variable } from "./files.ts";

function openclawHome(): string {
  const moved = variable("OPENCLAW_HOME");
  return moved ? userPath(moved) : homeFolder();
}

export function openclawStateFolder(): string {
  const moved = variable("OPENCLAW_STATE_DIR");
  if (moved) return userPath(moved, openclawHome());
  const profile = variable("OPENCLAW_PROFILE");
  return join(openclawHome(), profile && profile.toLowerCase() !== "default" ? `.openclaw-${profile}` : ".openclaw");
}

export function openclawConfigPath(): string {
  const moved = variable("OPENCLAW_CONFIG_PATH");
  return moved ? userPath(moved, openclawHome()) : join(openclawStateFolder(), "openclaw.json");
}

/** The ledgers that `openclaw acp` has written in a state folder, the older form first. */
export function openclawLedgers(state: string): string[] {
  return [join(state, "acp", "event-ledger.json"), join(state, "state", "openclaw.sqlite")].filter(exists);
}

/** To a locked build, what it may not read is not there. */
export function exists(path: string): boolean {
  try {
    return isGranted({ name: "read", path }) && Deno.statSync(path) !== undefined;
  } catch {
    return false;
  }
}
