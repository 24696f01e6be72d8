/** What a session is doing, for whoever asks. */
import { isToolEvent, TurnFold } from "../../turn/fold.ts";
import { shortened } from "../../turn/text.ts";
import type { Mode } from "../config/config.ts";
import type { PlaneContext } from "./context.ts";
import type { OpenQuestion } from "./pending_permissions.ts";
import type { AgentSession, RunState, SessionState, StoredEvent } from "./records.ts";
import { answerOf } from "./runs.ts";

const LONGEST_TASK_CHARS = 60;

/** As the tools and `--json` give it: fields may be added, and none may change. */
export interface SessionReport {
  sessionId: string;
  agentId: string;
  /** The agent's own id for the session, once it has started. */
  agentSessionId: string | null;
  label: string | null;
  mode: Mode;
  cwd: string;
  /** The branch of its worktree, if it has one. */
  branch: string | null;
  /** How its first task begins, on one line. */
  task: string | null;
  state: SessionState;
  error: string | null;
  agentRunning: boolean;
  conversation: string | null;
  queued: number;
  asking: OpenQuestion | null;
  model: string | null;
  /** The agent's own mode, such as "plan". */
  agentMode: string | null;
  /** How long the present run has taken. */
  elapsedMs: number | null;
  /** The title of its latest tool call that is still open. */
  tool: string | null;
  lastRun: { runId: string; state: RunState; error: string | null; answer: string } | null;
}

export function reportOf(
  { store, runtime }: PlaneContext,
  { id, agentId, agentSessionId, label, mode, cwd, state, error, activeAt, worktree }: AgentSession,
  asking: OpenQuestion | undefined,
): SessionReport {
  const run = store.lastRun(id);
  const settings = store.settingsOf(id);
  const task = store.mask(store.firstRun(id)?.prompt ?? "").replace(/\s+/g, " ").trim();
  return {
    ...{ sessionId: id, agentId, agentSessionId, label, mode, cwd, state, error },
    branch: worktree?.branch ?? null,
    task: shortened(task, LONGEST_TASK_CHARS) || null,
    agentRunning: runtime.health(id) === "running",
    conversation: store.bindingOf(id)?.conversation ?? null,
    queued: store.runs(id, "queued").length,
    asking: asking ?? null,
    model: settings.model?.current ?? null,
    agentMode: settings.mode?.current ?? null,
    elapsedMs: state === "running" ? store.now() - activeAt : null,
    tool: run?.state === "running" ? openTool(store.eventsOfRun(run.id)) : null,
    lastRun: run ? { runId: run.id, state: run.state, error: run.error, answer: answerOf(store, run.id) } : null,
  };
}

function openTool(events: Iterable<StoredEvent>): string | null {
  const fold = new TurnFold();
  for (const { event } of events) if (isToolEvent(event)) fold.take(event);
  return [...fold.running.values()].at(-1)?.call.title ?? null;
}

/** The branch, the model, the mode and the present work, each under its name, for those that there are. */
export function statusFieldsOf({ branch, model, agentMode, elapsedMs, tool }: SessionReport): [string, string][] {
  const seconds = Math.floor((elapsedMs ?? 0) / 1000);
  const elapsed = elapsedMs !== null &&
    (seconds < 60 ? `${seconds} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`);
  return Object.entries({ Branch: branch, Model: model, Mode: agentMode, Elapsed: elapsed, Tool: tool })
    .flatMap(([name, value]) => value ? [[name, value]] : []);
}
