/** What may run, and where. It is asked again before each start, since the configuration may have changed. */
import { resolve } from "node:path";
import { Failure } from "../../common/errors.ts";
import { pathWithin } from "../../common/paths.ts";
import type { Worktree } from "../changes/worktrees.ts";
import type { AgentEntry, AgentsConfig } from "../config/config.ts";

export function allowedAgent({ agents }: AgentsConfig, agentId: string | undefined): AgentEntry {
  const entry = agents.get(agentId ?? "");
  if (entry) return entry;
  const remedy = agents.size > 0 ? `Use one of: ${[...agents.keys()].join(", ")}.` : "List one in acp.allowedAgents.";
  throw new Failure("invalid", agentId ? `The agent "${agentId}" is not allowed.` : "No agent is named.", remedy);
}

/** The real path of a folder within a workspace root. A relative one is taken from the first root. */
export function allowedFolder({ workspaceRoots: roots, home }: AgentsConfig, cwd = "."): string {
  if (!roots[0]) throw new Failure("invalid", "No folder is allowed.", "List one in acp.workspaceRoots.");
  const real = realFolder(resolve(roots[0], cwd.replace(/^~(?=$|[/\\])/, () => home)));
  if (real && roots.some((root) => pathWithin(root, real))) return real;
  throw new Failure(
    "invalid",
    `${cwd} is not a folder within a workspace root.`,
    `Use one under: ${roots.join(", ")}.`,
  );
}

/** Where a session's agent starts. A worktree is allowed for as long as the folder that it was made for is. */
export function startingFolder(config: AgentsConfig, cwd: string, worktree: Worktree | null): string {
  if (!worktree) return allowedFolder(config, cwd);
  allowedFolder(config, worktree.origin);
  const real = realFolder(cwd);
  if (real && pathWithin(worktree.path, real)) return real;
  throw new Failure("invalid", `${cwd} is no longer a folder within the session's worktree.`, "Spawn another session.");
}

/** The folder that was asked for, which for a session in a worktree is not the one that it works in. */
export function originOf({ cwd, worktree }: { cwd: string; worktree: Worktree | null }): string {
  return worktree?.origin ?? cwd;
}

/** Undefined also for a path that the sandbox does not let us see. */
export function realFolder(path: string): string | undefined {
  try {
    const real = Deno.realPathSync(path);
    return Deno.statSync(real).isDirectory ? real : undefined;
  } catch {
    return undefined;
  }
}
