/** What claw-acp and its plugin in the gateway say to each other. Both sides import this, and it imports nothing. */

export const PLUGIN_ID = "claw-acp";
/** Raised when either side could no longer work with the other's older form. */
export const PROTOCOL = 1;

/** In the gateway's state folder. It keeps the guards of open leases across a restart. */
export const GUARDS_FILE = "claw-acp-guards.json";

export const STATUS = "claw-acp.status";
export const ATTACH = "claw-acp.attach";
export const DETACH = "claw-acp.detach";
export const RESULT = "claw-acp.result";
/** These four take the scope operator.admin. */
export const FORGET = "claw-acp.forget";
export const OFFER = "claw-acp.offer";
export const OFFER_RESULT = "claw-acp.offer.result";
export const PAIR = "claw-acp.pair";
export const CALL_EVENT = "plugin.claw-acp.call";
export const CANCEL_EVENT = "plugin.claw-acp.cancel";

/** A plugin has to declare its tools' names. The client brings their descriptions and does their work. */
export const TOOL_NAMES = [
  "project_read",
  "project_list",
  "project_search",
  "project_edit",
  "project_write",
  "project_run",
  "project_mcp",
] as const;

export type ToolName = typeof TOOL_NAMES[number];

export const isProjectTool = (name: string): name is ToolName => TOOL_NAMES.some((each) => each === name);

export const AGENT_TOOL_NAMES = ["agent_spawn", "agent_prompt", "agent_status", "agent_cancel", "agent_close"] as const;

export type AgentToolName = typeof AGENT_TOOL_NAMES[number];

export const isAgentTool = (name: string): name is AgentToolName => AGENT_TOOL_NAMES.some((each) => each === name);

export const DECLARED_TOOLS = [...TOOL_NAMES, ...AGENT_TOOL_NAMES];

/** In the key of a thread whose project is on the user's machine, ahead of its id. It outlasts every lease. */
export const LOCAL_MARK = "local-";

export const isLocalKey = (key: string): boolean => new RegExp(`^agent:[^:]+:acp-bridge:${LOCAL_MARK}`).test(key);

export interface Status {
  protocol: number;
  /** Of the claw-acp that installed it. */
  version: string;
  /** A digest of its files. */
  build: string;
  hooks: {
    /** It may choose a run's tools and add to its system prompt, which the gateway's owner has to allow. */
    prompt: boolean;
    /** It can keep the gateway from taking a call that waits for over 15 minutes for a stuck one. */
    longCalls: boolean;
  };
}

export interface ToolDefinition<Name extends string = ToolName> {
  name: Name;
  description: string;
  /** A JSON Schema. */
  parameters: object;
}

/**
 * Which of the gateway's own tools a run keeps:
 * - `all`: the project is the gateway's, and only further tools are lent.
 * - `no_files`: all but those for files and commands, which still reach skills and the agent's notes.
 * - `none`.
 */
export type GatewayTools = "all" | "no_files" | "none";

/** Lends tools to runs, and to the subagents that they spawn. Sent again, as on a new connection, it renews the lease. */
export interface LeaseTerms {
  protocol: number;
  /** Known to the client alone. */
  leaseId: string;
  sessionKey: string;
  runIds: string[];
  tools: ToolDefinition[];
  instructions: string;
  gatewayTools: GatewayTools;
  /** How long the lease outlasts its connection. */
  graceMs: number;
}

/** Offers the coding agents' tools to every session. Sent again, it renews the lease. */
export interface Offer extends Pick<LeaseTerms, "protocol" | "leaseId" | "graceMs"> {
  tools: ToolDefinition<AgentToolName>[];
}

/** Waits a while for someone to send `/agent pair CODE`. */
export interface PairingWait {
  code: string;
  /** The control word that the server then gets as that sender's, in that chat. */
  standsFor?: string;
}

export interface Attached extends Status {
  /** Those that wait for a result. */
  calls: Call[];
}

export interface Call {
  leaseId: string;
  callId: string;
  /** As the run's events name the call. */
  toolCallId: string;
  sessionKey: string;
  isOfSubagent: boolean;
  tool: string;
  args: unknown;
}

export type ResultBlock = { type: "text"; text: string } | { type: "image"; mimeType: string; data: string };

export interface ToolResult {
  content: ResultBlock[];
  details?: Record<string, unknown>;
}

export type Answer = { result: ToolResult } | { error: string };

export type Result = { leaseId: string; callId: string } & Answer;
