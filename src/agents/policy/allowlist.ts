/** What may run, and where. It is asked again before each start, since the configuration may have changed. */
import { resolve } from "node:path";
import { Failure } from "../../common/errors.ts";
import { pathWithin } from "../../common/paths.ts";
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

/** Undefined also for a path that the sandbox does not let us see. */
export function realFolder(path: string): string | undefined {
  try {
    const real = Deno.realPathSync(path);
    return Deno.statSync(real).isDirectory ? real : undefined;
  } catch {
    return undefined;
  }
}
