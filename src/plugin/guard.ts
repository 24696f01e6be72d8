/** Keeps the gateway's own file tools and commands from acting in a run whose project is on the user's machine. */
import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, relative, resolve } from "node:path";
import type { HookResult, ToolCallEvent } from "./host.ts";
import { NOT_CONNECTED } from "./lease.ts";
import type { Standing } from "./leases.ts";

/** These stay, for skills and the agent's notes. */
const NOTE_TOOLS = ["read", "write", "edit"];
const DISK_TOOLS = [...NOTE_TOOLS, "apply_patch", "ls", "grep", "find", "exec", "bash", "process", "terminal"];
const OTHER_TOOLS = ["group:openclaw", "group:plugins", "transcripts"];
const TOOL_SEARCH = ["tool_search", "tool_describe", "tool_call", "dispatch_action"];

const PATH_NAMES = ["path", "file_path", "filePath", "file"];
const NOTES = /^(MEMORY\.md|USER\.md|memory\/.+\.md)$/;

export const block = (blockReason: string): HookResult => ({ block: true, blockReason });

export function toolsAllowed({ gatewayTools, lease }: Standing): string[] {
  const lent = lease?.terms.tools.map(({ name }) => name) ?? [];
  return gatewayTools === "none" ? lent : [...lent, ...NOTE_TOOLS, ...OTHER_TOOLS, ...TOOL_SEARCH];
}

/** For a call of one of the gateway's own tools. */
export function verdictOn(
  { toolName, params }: ToolCallEvent,
  standing: Standing,
  workspace: () => string,
): HookResult {
  if (standing.gatewayTools === "all") return undefined;
  if (standing.gatewayTools === "none") return block("This run may only read the project, with the project_* tools.");
  const startsCodingAgent = toolName === "sessions_spawn" && params.runtime === "acp";
  if (!DISK_TOOLS.includes(toolName) && !startsCodingAgent) return undefined;

  const names = PATH_NAMES.filter((name) => name in params);
  const given = params[names[0] ?? "path"];
  if (NOTE_TOOLS.includes(toolName) && typeof given === "string") {
    const path = resolve(workspace(), given.replace(/^~(?=[/\\])/, () => homedir()));
    const isNote = NOTES.test(relative(workspace(), path).replaceAll("\\", "/"));
    // The path is made absolute, since a session that had a folder on the gateway would take it from there.
    const absolute = Object.fromEntries(names.map((name) => [name, path]));
    if (isNote || (toolName === "read" && isInSkill(path))) return { params: { ...params, ...absolute } };
  }
  const remedy = standing.lease ? "Use the project_* tools." : NOT_CONNECTED;
  return block(
    `Nothing was done: ${toolName} would act on the gateway's host, and the project is on the user's machine. ${remedy}`,
  );
}

/** A skill is a folder with a SKILL.md, which may refer to other files in it. */
function isInSkill(path: string): boolean {
  if (!existsSync(path)) return false;
  for (let folder = dirname(realpathSync(path)); folder !== dirname(folder); folder = dirname(folder)) {
    if (existsSync(join(folder, "SKILL.md"))) return true;
  }
  return false;
}
