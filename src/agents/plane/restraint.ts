/** How far `permissionMode` holds for an agent. It decides only the requests that the agent makes. */
import type { AgentsConfig, Asking, PermissionMode } from "../config.ts";

export function permissionModeOf(config: AgentsConfig, agentId: string): PermissionMode {
  return config.agents.get(agentId)?.permissionMode ?? config.permissionMode;
}

/** An agent whose every request would be approved keeps its user's own settings. */
export function askingOf(config: AgentsConfig, agentId: string): Asking | undefined {
  return permissionModeOf(config, agentId) === "approve-all" ? undefined : config.agents.get(agentId)?.asking;
}

/** Says so if the agent may act without asking, against its `permissionMode`. */
export function caveatOf(config: AgentsConfig, agentId: string): string | undefined {
  const mode = permissionModeOf(config, agentId);
  const { gap } = config.agents.get(agentId)?.asking ?? { gap: "cannot be made to ask" };
  if (mode === "approve-all" || !gap) return undefined;
  return `${agentId} ${gap}, so "${mode}" holds only for the requests that it chooses to make.`;
}

export function caveatsOf(config: AgentsConfig): string[] {
  return [...config.agents.keys()].flatMap((agentId) => caveatOf(config, agentId) ?? []);
}
