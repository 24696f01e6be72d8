/** The coding agents that need no `command`, and finding a program on this machine. */
import { delimiter, resolve } from "node:path";
import { variable } from "../settings/files.ts";

const BUILT_IN: Record<string, { installed: string[]; npx?: string[] }> = {
  pi: { installed: ["pi-acp"], npx: ["pi-acp@^0.0.33"] },
  claude: { installed: ["claude-agent-acp"], npx: ["@agentclientprotocol/claude-agent-acp@^0.76.0"] },
  codex: { installed: ["codex-acp"], npx: ["@agentclientprotocol/codex-acp@^1.1.5"] },
  opencode: { installed: ["opencode", "acp"], npx: ["opencode-ai", "acp"] },
  gemini: { installed: ["gemini", "--acp"] },
  kimi: { installed: ["kimi", "acp"] },
  qwen: { installed: ["qwen", "--acp"] },
};

export const BUILT_IN_AGENTS = Object.keys(BUILT_IN);

/** OpenClaw has a command for these and we have none, so in a pasted list they are no typing mistake. */
export const OPENCLAW_ONLY_AGENTS = ["copilot", "cursor", "droid", "iflow", "kilocode", "kiro", "openclaw"];

export function builtInCommand(id: string, path: string | undefined): string[] | undefined {
  if (!BUILT_IN_AGENTS.includes(id)) return undefined;
  const { installed, npx } = BUILT_IN[id]!;
  return !npx || isInstalled(installed[0]!, path) ? installed : ["npx", "-y", ...npx];
}

/** `path` replaces our own PATH. */
export function isInstalled(program: string, path = variable("PATH") ?? ""): boolean {
  const endings = ["", ...variable("PATHEXT")?.split(delimiter) ?? []];
  return path.split(delimiter).some((folder) => endings.some((ending) => isFile(resolve(folder, program + ending))));
}

function isFile(path: string): boolean {
  try {
    return Deno.statSync(path).isFile;
  } catch {
    return false;
  }
}
