/** How each built-in agent is made to ask before it changes anything. None of these ways writes to a file. */
import { globSync } from "node:fs";
import { join } from "node:path";
import type { Asking } from "../../agents/config.ts";
import { homeFolder } from "../settings/files.ts";
import { merged, parseJson5 } from "../settings/json5_file.ts";

/** Reads a variable as the agent will find it. */
export type Environment = (name: string) => string | undefined;

/** In Claude Code an "ask" rule outranks every "allow" rule, and is outranked by "deny". */
export function claudeAsking(): Asking {
  const ask = ["Bash", "PowerShell", "Monitor", "Edit", "Write", "NotebookEdit", "WebFetch", "mcp__*"];
  const settings = { permissions: { ask }, sandbox: { autoAllowBashIfSandboxed: false } };
  return {
    modes: ["default", "plan", "dontAsk"],
    meta: { claudeCode: { options: { allowDangerouslySkipPermissions: false, settings } } },
  };
}

/** In this mode Codex runs commands in a sandbox that cannot write, and asks before it leaves that. */
export function codexAsking(environment: Environment): Asking {
  const folder = join(environment("CODEX_HOME") ?? join(environment("HOME") ?? homeFolder(), ".codex"), "rules");
  const hasRules = globSync("*.rules", { cwd: folder }).length > 0;
  return {
    modes: ["read-only"],
    rulesFolder: ".codex/rules",
    gap: hasRules ? `runs what the rules in ${folder} allow without asking` : undefined,
  };
}

const OPENCODE_CONFIG = "OPENCODE_CONFIG_CONTENT";

/**
 * opencode obeys the last rule that matches, and a merge leaves a known key in its place. So each key has a star that
 * the user's lack. An agent's rules follow the general ones, and those under `mode` come last of all.
 */
export function opencodeAsking(environment: Environment): Asking {
  // The tools of an MCP server are named `server_tool`.
  const permission = { "edit*": "ask", "bash*": "ask", "task*": "ask", "webfetch*": "ask", "*_*": "ask" };
  const ours = {
    permission,
    agent: { general: { permission } },
    mode: { build: { permission }, plan: { permission: { ...permission, "edit*": "deny" } } },
  };
  const theirs = parseJson5(environment(OPENCODE_CONFIG) ?? "", OPENCODE_CONFIG);
  return { modes: ["build", "plan"], env: { [OPENCODE_CONFIG]: JSON.stringify(merged(theirs, ours)) } };
}

/** Gemini CLI, and Qwen Code that descends from it, take rules only from files. */
export function geminiAsking(): Asking {
  return { modes: ["default", "plan"], gap: "does what its own settings allow without asking" };
}
