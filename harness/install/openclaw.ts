import { join } from "node:path";
import { findNode } from "./node.ts";
import { installNpmPackage } from "./npm.ts";

export const LATEST_GATEWAY = "2026.9.6";
export const OLDEST_GATEWAY = "2026.6.11";
/** Only what is particular to the releases in between is tested on it. */
export const MIDDLE_GATEWAY = "2026.8.2";
export const GATEWAY_VERSIONS = [LATEST_GATEWAY, OLDEST_GATEWAY] as const;

/** Installs that release if needed, and returns the command that runs its CLI. */
export async function installOpenClaw(version: string = LATEST_GATEWAY): Promise<[node: string, script: string]> {
  const node = await findNode();
  const { root } = await installNpmPackage("openclaw", version, node);
  return [node, join(root, "openclaw.mjs")];
}
