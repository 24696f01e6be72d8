import type { TurnHandlers } from "../../client/agent_client.ts";
import type { ContentBlock } from "../../client/attachments.ts";
import type { Setting } from "../../client/session_facts.ts";
import type { TurnEvent } from "../../turn/events.ts";
import type { AgentEntry, Asking } from "../config/config.ts";

export const SETTING_KINDS = ["model", "mode"] as const;
export type SettingKind = typeof SETTING_KINDS[number];
/** Those that the agent offers. This mode is the agent's own, such as "plan". */
export type Settings = Partial<Record<SettingKind, Setting>>;

/** How words reach a running turn: the agent takes them as it works, or is interrupted and given them. */
export type Steering = "joined" | "interrupted";

export interface SessionSpec {
  agent: AgentEntry;
  /** Absent if the agent is to run as its own settings have it. */
  asking?: Asking;
  /** Every request would be denied, so the agent need not make any. */
  deniesAll: boolean;
  cwd: string;
  /** The agent's own id of a session to take up. */
  resume?: string;
  /** Called with a name for what was started, as soon as there is one and whenever it changes. `reap` takes it. */
  onStarted(process: string): void;
  /** Called with what the agent says that its version is, before it is given a session. Throws to refuse it. */
  onVersion(version: string | undefined): void;
  /** Called when the agent has changed a setting of its own accord. */
  onChanged(kind: SettingKind, setting: Setting): void;
}

/** A session as its agent lists it. */
export interface SessionInfo {
  sessionId: string;
  cwd: string;
  title?: string | null;
  updatedAt?: string | null;
}

export type AgentSpec = Pick<SessionSpec, "agent" | "asking" | "cwd">;

/** What the control plane needs of a backend. `id` is the plane's id for the session. */
export interface AcpRuntime {
  /** Starts the session's agent unless it is running. Gives the agent's id, which is a new one if it could not resume. */
  ensureSession(id: string, spec: SessionSpec): Promise<string>;
  /** Starts an agent only to ask which sessions it has in that folder. */
  listSessions(spec: AgentSpec, signal: AbortSignal): Promise<SessionInfo[]>;
  /** As the running agent has them. */
  settings(id: string): Settings;
  configure(id: string, kind: SettingKind, value: string): Promise<void>;
  /** Begins a turn, and gives the blocks that the agent cannot take. `choose` and `fill` answer its requests. */
  submit(
    id: string,
    prompt: ContentBlock[],
    choose: TurnHandlers["choose"],
    fill: TurnHandlers["fill"],
  ): ContentBlock[];
  /** The submitted turn's assembled events. The last is its ending. */
  stream(id: string): AsyncIterable<TurnEvent>;
  /** Redirects the submitted turn. Undefined if none is under way. `interrupts` holds for any agent. */
  steer(id: string, text: string, options?: { interrupts: boolean }): Steering | undefined;
  /** Brings the turn, or a start that is under way, to an end. */
  cancel(id: string): void;
  /** Ends the agent with all that it started. */
  close(id: string): Promise<void>;
  health(id: string): "running" | "stopped";
  /** Ends what an earlier server left behind. */
  reap(process: string): void;
}
