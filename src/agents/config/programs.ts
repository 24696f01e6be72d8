/** The coding agents that need no `command`, and finding a program on this machine. */
import { delimiter, resolve } from "node:path";
import { isFile } from "../../common/paths.ts";
import { variable } from "../../settings/files.ts";
import {
  claudeAsking,
  codexAsking,
  type Environment,
  geminiAsking,
  opencodeAsking,
  qwenAsking,
} from "../policy/asking.ts";
import { type AgentEntry, type Asking, BUILT_IN_IDS } from "./config.ts";

interface BuiltIn {
  installed: string[];
  npx?: string[];
  asking?(environment: Environment): Asking;
  signIn?: string;
  leavesCommands?: true;
}

/** The way to make an agent ask depends on its version, so those that were tried are exact. */
const BUILT_IN: Record<string, BuiltIn> = {
  pi: { installed: ["pi-acp"], npx: ["pi-acp@0.0.34"] },
  claude: {
    installed: ["claude-agent-acp"],
    npx: ["@agentclientprotocol/claude-agent-acp@0.117.1"],
    asking: claudeAsking,
    signIn: "claude auth login",
  },
  codex: {
    installed: ["codex-acp"],
    npx: ["@agentclientprotocol/codex-acp@2.14.1"],
    asking: codexAsking,
    signIn: "codex login",
    leavesCommands: true,
  },
  opencode: {
    installed: ["opencode", "acp"],
    npx: ["opencode-ai@1.19.5", "acp"],
    asking: opencodeAsking,
    signIn: "opencode auth login",
  },
  gemini: { installed: ["gemini", "--acp"], asking: geminiAsking },
  kimi: { installed: ["kimi", "acp"] },
  qwen: { installed: ["qwen", "--acp"], asking: qwenAsking },
} satisfies Record<typeof BUILT_IN_IDS[number], BuiltIn>;

/** OpenClaw has a command for these and we have none, so in a pasted list they are no typing mistake. */
export const OPENCLAW_ONLY_AGENTS = ["copilot", "cursor", "droid", "iflow", "kilocode", "kiro", "openclaw"];

export function builtInCommand(id: string, path: string | undefined): string[] | undefined {
  if (!Object.hasOwn(BUILT_IN, id)) return undefined;
  const { installed, npx } = BUILT_IN[id]!;
  return !npx || isInstalled(installed[0]!, path) ? installed : ["npx", "-y", ...npx];
}

/** The built-in agents that the user has. Each one's own command is its id, and npx can fetch its adapter. */
export function installedAgents(): string[] {
  return BUILT_IN_IDS.filter((id) => {
    const { installed: [program = ""], npx } = BUILT_IN[id]!;
    return isInstalled(program) || (npx && isInstalled(id) && isInstalled("npx"));
  });
}

/** What is known of the agent with this id. A `command` of the user's own is taken for the same program. */
export function builtInTraits(
  id: string,
  { command, env = {} }: Partial<Pick<AgentEntry, "command" | "env">>,
): Pick<AgentEntry, "asking" | "signIn" | "leavesCommands"> {
  if (!Object.hasOwn(BUILT_IN, id)) return {};
  const { asking, signIn, leavesCommands } = BUILT_IN[id]!;
  const way = asking?.((name) => env[name] ?? variable(name));
  const gap = way?.gap ?? (command && "runs a command of your own, which may not take the settings that make it ask");
  return { asking: way && { ...way, gap }, signIn, ...leavesCommands && { leavesCommands } };
}

/** `path` replaces our own PATH. */
export function isInstalled(program: string, path = variable("PATH") ?? ""): boolean {
  return path.split(delimiter).some((folder) => fileNamesOf(resolve(folder, program)).some(isFile));
}

/** On Windows, the runtime tries the endings only for a name that it looks up on the PATH. */
export function withEnding(path: string, os = Deno.build.os): string {
  return fileNamesOf(path, os).find(isFile) ?? path;
}

/** Windows cannot start a file without an ending, such as the shell script that npm puts beside each `.cmd`. */
function fileNamesOf(path: string, os = Deno.build.os): string[] {
  if (os !== "windows") return [path];
  const endings = (variable("PATHEXT") ?? ".COM;.EXE;.BAT;.CMD").toLowerCase().split(";").filter(Boolean);
  return endings.some((ending) => path.toLowerCase().endsWith(ending))
    ? [path]
    : endings.map((ending) => path + ending);
}
