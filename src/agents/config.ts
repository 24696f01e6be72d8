/** What `agents serve` is told, after its file has been checked and its defaults filled in. Plain data. */

export type Mode = "run" | "persistent";

export interface AgentEntry {
  /** The program and its arguments. */
  command: string[];
  env: Record<string, string>;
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
  threadIdleMs: number;
  threadMaxAgeMs: number;
  maxConcurrentSessions: number;
  agentTtlMs: number;
  coalesceIdleMs: number;
  maxChunkChars: number;
  permissionMode: "approve-reads" | "approve-all" | "deny-all";
  nonInteractivePermissions: "deny" | "fail";
  bindings: ConfiguredBinding[];
}
