import type { TurnHandlers } from "../../client/agent_client.ts";
import type { TurnEvent } from "../../turn/events.ts";
import type { AgentEntry } from "../config.ts";

export interface SessionSpec {
  agent: AgentEntry;
  cwd: string;
  /** The agent's own id of a session to take up. */
  resume?: string;
  /** Called with a name for what was started, as soon as there is one and whenever it changes. `reap` takes it. */
  onStarted(process: string): void;
}

/** What the control plane needs of a backend. `id` is the plane's id for the session. */
export interface AcpRuntime {
  /** Starts the session's agent unless it is running. Gives the agent's id, which is a new one if it could not resume. */
  ensureSession(id: string, spec: SessionSpec): Promise<string>;
  /** Begins a turn. `choose` answers its permission requests. */
  submit(id: string, prompt: string, choose: TurnHandlers["choose"]): void;
  /** The submitted turn's assembled events. The last is its ending. */
  stream(id: string): AsyncIterable<TurnEvent>;
  /** Brings the turn, or a start that is under way, to an end. */
  cancel(id: string): void;
  /** Ends the agent with all that it started. */
  close(id: string): Promise<void>;
  health(id: string): "running" | "stopped";
  /** Ends what an earlier server left behind. */
  reap(process: string): void;
}
