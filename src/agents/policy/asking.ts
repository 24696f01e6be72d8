/** How each built-in agent is made to ask before it changes anything. None of these ways changes its settings. */
import { globSync } from "node:fs";
import { join } from "node:path";
import { merged } from "../../common/merged.ts";
import { homeFolder } from "../../settings/files.ts";
import { parseJson5 } from "../../settings/json5_file.ts";
import { type Asking, OPENCODE_CONFIG } from "../config/config.ts";

/** Reads a variable as the agent will find it. */
export type Environment = (name: string) => string | undefined;

const CLAUDE_CHANGERS = ["Bash", "PowerShell", "Monitor", "Edit", "Write", "NotebookEdit", "WebFetch"];
/** These change nothing outside the session. A subagent's calls, and a skill's, ask as the session's own do. */
const CLAUDE_READERS = [
  ...["Read", "Glob", "Grep", "LSP", "WebSearch", "ToolSearch", "ListMcpResourcesTool", "ReadMcpResourceTool"],
  ...["Agent", "Skill", "AskUserQuestion", "EnterPlanMode", "ExitPlanMode"],
  ...["TodoWrite", "TaskCreate", "TaskGet", "TaskList", "TaskUpdate", "TaskStop"],
];

/**
 * In Claude Code an "ask" rule outranks every "allow" rule, and is outranked by "deny". It is given no built-in tool
 * but those listed, since others schedule jobs or make worktrees unasked.
 */
export function claudeAsking(): Asking {
  const ask = [...CLAUDE_CHANGERS, "Agent(isolation:*)", "mcp__*"];
  const tools = [...CLAUDE_READERS, ...CLAUDE_CHANGERS];
  const settings = { permissions: { ask }, sandbox: { autoAllowBashIfSandboxed: false } };
  return {
    majors: ["0"],
    modes: ["default", "plan", "dontAsk"],
    meta: { claudeCode: { options: { allowDangerouslySkipPermissions: false, settings, tools } } },
  };
}

/** In this mode Codex runs commands in a sandbox that cannot write, and asks before it leaves that. */
export function codexAsking(environment: Environment): Asking {
  const folder = join(environment("CODEX_HOME") ?? join(environment("HOME") ?? homeFolder(), ".codex"), "rules");
  const hasRules = globSync("*.rules", { cwd: folder }).length > 0;
  // The mode holds for a prompt's turn. The turns of /review and /goal follow the configuration instead.
  const readOnly = { sandbox_mode: "read-only", approval_policy: "on-request", approvals_reviewer: "user" };
  return {
    majors: ["2"],
    modes: ["read-only"],
    env: { CODEX_CONFIG: extended(environment, "CODEX_CONFIG", readOnly) },
    rulesFolder: ".codex/rules",
    gap: hasRules ? `runs what the rules in ${folder} allow without asking` : undefined,
  };
}

/** Its rules depend on the session's folder, so the runtime adds them to this variable. */
export function opencodeAsking(environment: Environment): Asking {
  return {
    majors: ["1", "2"],
    modes: ["build", "plan"],
    env: { [OPENCODE_CONFIG]: extended(environment, OPENCODE_CONFIG, {}) },
    listsRules: "opencode",
    commandSigns: ["/"],
  };
}

const OWN_SETTINGS = "does what its own settings allow without asking";
const GEMINI_CHANGERS = ["run_shell_command", "write_file", "web_fetch"];

const GEMINI_POLICIES: Record<string, string> = {
  darwin: "/Library/Application Support/GeminiCli/policies",
  windows: "C:\\ProgramData\\gemini-cli\\policies",
};

/** An administrator's rules outrank the user's, denials included. So ours only deny, and only under "deny-all". */
export function geminiAsking(
  _: Environment,
  systemPolicies = GEMINI_POLICIES[Deno.build.os] ?? "/etc/gemini-cli/policies",
): Asking {
  const obstacle = globSync("*.toml", { cwd: systemPolicies }).length > 0
    ? `Gemini takes no further rules of an administrator beside those in ${systemPolicies}.`
    : undefined;
  const tools = [...GEMINI_CHANGERS, "replace", "invoke_agent", "mcp_*"];
  const text = `[[rule]]\ntoolName = ${JSON.stringify(tools)}\ndecision = "deny"\npriority = 999\n`;
  return {
    majors: ["0"],
    modes: ["default", "plan"],
    denying: { args: ["--admin-policy"], file: { name: "gemini-deny-all.toml", text }, obstacle },
    commandSigns: ["/", "$"],
    gap: OWN_SETTINGS,
  };
}

const QWEN_CHANGERS = [
  ...["edit", "notebook_edit", "exec", "monitor", "enter_worktree", "exit_worktree", "save_memory"],
  ...["agent", "create_sub_session", "workflow", "team_create", "team_delete", "send_message"],
  ...["cron_create", "cron_delete", "loop_wakeup", "artifact", "image_gen", "mcp__*"],
];

/** Qwen Code descends from Gemini CLI, but has no rules of an administrator, and no list of allowed tools that covers all. */
export function qwenAsking(): Asking {
  const tools = [...GEMINI_CHANGERS, ...QWEN_CHANGERS];
  return {
    majors: ["0"],
    modes: ["default", "plan"],
    denying: { args: [`--exclude-tools=${tools.join(",")}`] },
    commandSigns: ["/"],
    gap: OWN_SETTINGS,
  };
}

/** The user's own settings in a variable, with `ours` over them, as plain JSON. */
function extended(environment: Environment, name: string, ours: object): string {
  return JSON.stringify(merged(parseJson5(environment(name) ?? "", name), ours));
}
