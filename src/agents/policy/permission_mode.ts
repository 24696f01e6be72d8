/** How far `permissionMode` holds for an agent. It decides only the requests that the agent makes. */
import { dirname, join } from "node:path";
import { Failure } from "../../common/errors.ts";
import { pathWithin } from "../../common/paths.ts";
import { type AgentsConfig, type Asking, majorOf, type PermissionMode } from "../config/config.ts";
import type { SettingKind } from "../runtime/runtime.ts";
import { realFolder } from "./allowlist.ts";

const CANNOT_ASK = "cannot be made to ask";

const caveat = (agentId: string, gap: string, mode: PermissionMode) =>
  `${agentId} ${gap}, so "${mode}" holds only for the requests that it chooses to make.`;

const refusal = (agentId: string, gap: string) =>
  new Failure(
    "invalid",
    `${agentId} ${gap}, so it does not run under "deny-all".`,
    `Use one that can, or give acp.agents.${agentId}.permissionMode another value.`,
  );

export function permissionModeOf(config: AgentsConfig, agentId: string): PermissionMode {
  return config.agents.get(agentId)?.permissionMode ?? config.permissionMode;
}

/** An agent whose every request would be approved keeps its user's own settings. */
export function askingOf(config: AgentsConfig, agentId: string): Asking | undefined {
  return permissionModeOf(config, agentId) === "approve-all" ? undefined : config.agents.get(agentId)?.asking;
}

/** Any model, and only those of its own modes in which an agent that has to ask does so. */
export function allowsSetting(config: AgentsConfig, agentId: string, kind: SettingKind, value: string): boolean {
  return kind !== "mode" || (askingOf(config, agentId)?.modes?.includes(value) ?? true);
}

/** Says so if the agent may act without asking, against its `permissionMode`: anywhere, or in `cwd`. */
export function caveatOf(config: AgentsConfig, agentId: string, cwd?: string): string | undefined {
  const mode = permissionModeOf(config, agentId);
  const { asking } = config.agents.get(agentId) ?? {};
  if (!asking && mode === "deny-all") return refusal(agentId, CANNOT_ASK).message;
  const rules = cwd && asking?.rulesFolder && nearest(config, cwd, asking.rulesFolder);
  const gap = asking ? asking.gap ?? (rules && `may run what the rules in ${rules} allow without asking`) : CANNOT_ASK;
  return mode === "approve-all" || !gap ? undefined : caveat(agentId, gap, mode);
}

/** Under "deny-all", refuses an agent for which no way is known to make it ask. */
export function requireAsking(config: AgentsConfig, agentId: string): void {
  if (permissionModeOf(config, agentId) === "deny-all" && !askingOf(config, agentId)) {
    throw refusal(agentId, CANNOT_ASK);
  }
}

/** Says so if the way to make the agent ask was not tried with its `version`. Under "deny-all", refuses it instead. */
export function checkVersion(config: AgentsConfig, agentId: string, version: string | undefined): string | undefined {
  const [mode, majors] = [permissionModeOf(config, agentId), askingOf(config, agentId)?.majors];
  if (!majors || majors.includes(majorOf(version ?? "") ?? "")) return undefined;
  const tried = majors.map((major) => `${major}.x`).join(" and ");
  const gap = `${version ? `is at version ${version}` : "gives no version"}, and only ${tried} can be made to ask`;
  if (mode === "deny-all") throw refusal(agentId, gap);
  return caveat(agentId, gap, mode);
}

export function caveatsOf(config: AgentsConfig): string[] {
  return [...config.agents.keys()].flatMap((agentId) => caveatOf(config, agentId) ?? []);
}

/** The folder of this name in `cwd`, or above it within a workspace root. */
function nearest(config: AgentsConfig, cwd: string, name: string): string | undefined {
  if (!config.workspaceRoots.some((root) => pathWithin(root, cwd))) return undefined;
  return realFolder(join(cwd, name)) ?? (dirname(cwd) === cwd ? undefined : nearest(config, dirname(cwd), name));
}
