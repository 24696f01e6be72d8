/** How far `permissionMode` holds for an agent. It decides only the requests that the agent makes. */
import { dirname, join } from "node:path";
import { pathWithin } from "../../common/paths.ts";
import type { AgentsConfig, Asking, PermissionMode } from "../config.ts";
import { realFolder } from "./allowlist.ts";

export function permissionModeOf(config: AgentsConfig, agentId: string): PermissionMode {
  return config.agents.get(agentId)?.permissionMode ?? config.permissionMode;
}

/** An agent whose every request would be approved keeps its user's own settings. */
export function askingOf(config: AgentsConfig, agentId: string): Asking | undefined {
  return permissionModeOf(config, agentId) === "approve-all" ? undefined : config.agents.get(agentId)?.asking;
}

/** Says so if the agent may act without asking, against its `permissionMode`: anywhere, or in `cwd`. */
export function caveatOf(config: AgentsConfig, agentId: string, cwd?: string): string | undefined {
  const mode = permissionModeOf(config, agentId);
  const { asking } = config.agents.get(agentId) ?? {};
  const rules = cwd && asking?.rulesFolder && nearest(config, cwd, asking.rulesFolder);
  const gap = asking
    ? asking.gap ?? (rules && `may run what the rules in ${rules} allow without asking`)
    : "cannot be made to ask";
  if (mode === "approve-all" || !gap) return undefined;
  return `${agentId} ${gap}, so "${mode}" holds only for the requests that it chooses to make.`;
}

export function caveatsOf(config: AgentsConfig): string[] {
  return [...config.agents.keys()].flatMap((agentId) => caveatOf(config, agentId) ?? []);
}

/** The folder of this name in `cwd`, or above it within a workspace root. */
function nearest(config: AgentsConfig, cwd: string, name: string): string | undefined {
  if (!config.workspaceRoots.some((root) => pathWithin(root, cwd))) return undefined;
  return realFolder(join(cwd, name)) ?? (dirname(cwd) === cwd ? undefined : nearest(config, dirname(cwd), name));
}
