/** What `agents serve` is told, after its file has been checked and its defaults filled in. Plain data. */

/** The agents that need no `command`. */
export const BUILT_IN_IDS = ["pi", "claude", "codex", "opencode", "gemini", "kimi", "qwen"] as const;

export type Mode = "run" | "persistent";

export type PermissionMode = "approve-reads" | "approve-all" | "deny-all";

/** How an agent is made to ask before it changes anything, whatever its own settings allow. */
export interface Asking {
  /** The major versions with which this was tried. Any other counts as one that cannot be made to ask. */
  majors: string[];
  /** Those of its modes in which it asks. From any other, it is put into the first. */
  modes?: string[];
  env?: Record<string, string>;
  /** The `_meta` with which a session is begun or taken up. */
  meta?: Record<string, unknown>;
  /** Further arguments under "deny-all". A `file` is written out, and its path is the last of them. */
  denying?: {
    args: string[];
    file?: { name: string; text: string };
    /** Why it would not heed them, as a sentence. */
    obstacle?: string;
  };
  /** What it may still do unasked, as words that follow its name. */
  gap?: string;
  /** Where a project keeps rules that let it act unasked, as a relative path. */
  rulesFolder?: string;
  /** It is asked for its rules before each start, and started with stricter ones. */
  listsRules?: "opencode";
  /** How its own commands begin, if they may run programs or change files unasked. */
  commandSigns?: string[];
}

/** The variable that holds a configuration for opencode, over those in its files. */
export const OPENCODE_CONFIG = "OPENCODE_CONFIG_CONTENT";

export const majorOf = (version: string): string | undefined => version.match(/(\d+)\.\d/)?.[1];

export interface AgentEntry {
  /** The program and its arguments. */
  command: string[];
  env: Record<string, string>;
  /** In place of the server's. */
  permissionMode?: PermissionMode;
  /** Absent where no way is known. */
  asking?: Asking;
  /** The command that signs its user in. */
  signIn?: string;
  /** It obeys a cancel, yet leaves its command running. */
  leavesCommands?: boolean;
  /** Defaults for a session of this agent. */
  mode?: Mode;
  cwd?: string;
}

export interface ConfiguredBinding {
  agentId: string;
  label?: string;
  cwd?: string;
  channel: string;
  accountId: string;
  peer: { kind: string; id: string };
}

export interface AgentsConfig {
  defaultAgent?: string;
  /** Only the agents that are allowed to run, by every id that names one. */
  agents: Map<string, AgentEntry>;
  /** What `~` stands for in a working folder. */
  home: string;
  /** Real, absolute paths. */
  workspaceRoots: string[];
  /** As `<channel>:<sender id>`. */
  allowSenders: string[];
  /** Infinite for never, as is the next. */
  threadIdleMs: number;
  threadMaxAgeMs: number;
  maxConcurrentSessions: number;
  agentTtlMs: number;
  /** Infinite to keep closed sessions for good. */
  keepClosedMs: number;
  /** Absent where a run may take any time. */
  longestRunMs?: number;
  coalesceIdleMs: number;
  maxChunkChars: number;
  permissionMode: PermissionMode;
  nonInteractivePermissions: "deny" | "fail";
  bindings: ConfiguredBinding[];
}
