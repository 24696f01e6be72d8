/** What a session is doing, for whoever asks. */
import type { Mode } from "../config.ts";
import type { PlaneContext } from "./context.ts";
import type { OpenQuestion } from "./pending_permissions.ts";
import type { AgentSession } from "./records.ts";
import { answerOf } from "./runs.ts";
import type { RunState, SessionState } from "./states.ts";

/** As the tools and `--json` give it: fields may be added, and none may change. */
export interface SessionReport {
  sessionId: string;
  agentId: string;
  /** The agent's own id for the session, once it has started. */
  agentSessionId: string | null;
  label: string | null;
  mode: Mode;
  cwd: string;
  state: SessionState;
  error: string | null;
  agentRunning: boolean;
  conversation: string | null;
  queued: number;
  asking: OpenQuestion | null;
  model: string | null;
  /** The agent's own mode, such as "plan". */
  agentMode: string | null;
  lastRun: { runId: string; state: RunState; error: string | null; answer: string } | null;
}

export function reportOf(
  { store, runtime }: PlaneContext,
  { id, agentId, agentSessionId, label, mode, cwd, state, error }: AgentSession,
  asking: OpenQuestion | undefined,
): SessionReport {
  const run = store.lastRun(id);
  const settings = store.settingsOf(id);
  return {
    ...{ sessionId: id, agentId, agentSessionId, label, mode, cwd, state, error },
    agentRunning: runtime.health(id) === "running",
    conversation: store.bindingOf(id)?.conversation ?? null,
    queued: store.runs(id, "queued").length,
    asking: asking ?? null,
    model: settings.model?.current ?? null,
    agentMode: settings.mode?.current ?? null,
    lastRun: run ? { runId: run.id, state: run.state, error: run.error, answer: answerOf(store, run.id) } : null,
  };
}
