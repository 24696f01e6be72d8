/** Refuses a spawn, a prompt or a setting that cannot be taken, and fills in what a spawn leaves out. It changes nothing. */
import { Failure } from "../../common/errors.ts";
import type { Mode } from "../config/config.ts";
import { allowedAgent, allowedFolder } from "../policy/allowlist.ts";
import { allowsSetting, requireAsking } from "../policy/permission_mode.ts";
import type { SettingKind, Settings } from "../runtime/runtime.ts";
import type { PlaneContext } from "./context.ts";
import type { AgentSession, NewBinding } from "./records.ts";

const LONGEST_PROMPT_CHARS = 1_000_000;
const MOST_QUEUED_RUNS = 100;

export interface SpawnRequest {
  /** For a caller who had to name the session before it began. */
  id?: string;
  task?: string;
  agentId?: string;
  mode?: Mode;
  cwd?: string;
  label?: string;
  /** Our id or label for a session, or the agent's own id. */
  resumeSessionId?: string;
  /** The conversation that asked. */
  replyTo?: string;
  binding?: NewBinding;
}

export type SessionPlan = Pick<AgentSession, "agentId" | "mode" | "cwd" | "label" | "agentSessionId" | "adopted">;

/** `earlier` is the session that it is to continue, if we have it. */
export function validateSpawn(
  { store, config }: PlaneContext,
  request: SpawnRequest,
  earlier?: AgentSession,
): SessionPlan {
  const { binding, task } = request;
  const adoptedId = earlier ? undefined : request.resumeSessionId || undefined;
  if (adoptedId && !request.agentId) {
    const remedy = `See "claw-acp agents sessions --closed". If it began in an agent's own terminal, name that agent.`;
    throw new Failure("not_found", `There is no session "${adoptedId}".`, remedy);
  }
  const open = store.openSessions();
  if (open.length >= config.maxConcurrentSessions) {
    throw new Failure("failed", `${open.length} sessions are open, which is the limit.`, "Close one first.");
  }
  // A configured binding needs its label when it is made again.
  const taken = [...open, ...earlier && binding ? config.bindings : []].map((each) => each.label);
  const label = request.label ?? (earlier && !taken.includes(earlier.label) ? earlier.label : null);
  if (label !== null && open.some((session) => session.label === label)) {
    const reason = `An open session has the label "${label}".`;
    throw new Failure("invalid", reason, "Prompt that one, or choose another label.");
  }
  const agentId = request.agentId?.toLowerCase() ?? earlier?.agentId ?? config.defaultAgent ?? "";
  const agent = allowedAgent(config, agentId);
  requireAsking(config, agentId);
  const mode = request.mode ?? (binding || task === undefined ? "persistent" : agent.mode ?? "run");
  if (mode === "run" || task !== undefined) validatePrompt(task ?? "", 0);
  const cwd = allowedFolder(config, request.cwd ?? earlier?.cwd ?? agent.cwd);
  const agentSessionId = earlier?.agentSessionId ?? adoptedId ?? null;
  const plan = { agentId, mode, cwd, label, agentSessionId, adopted: earlier?.adopted ?? (adoptedId ? 1 : 0) };
  if (earlier) validateResume(plan, earlier, open);
  return plan;
}

/** `queued` is how many would be ahead of it. */
export function validatePrompt(prompt: string, queued: number, hasAttachments = false): void {
  if (!prompt.trim() && !hasAttachments) {
    throw new Failure("invalid", "The task is empty.", "Say what the agent is to do.");
  }
  if (prompt.length > LONGEST_PROMPT_CHARS) {
    const reason = `The task has ${prompt.length} characters, and the limit is ${LONGEST_PROMPT_CHARS}.`;
    throw new Failure("invalid", reason, "Shorten it.");
  }
  if (queued >= MOST_QUEUED_RUNS) {
    throw new Failure("failed", `${queued} prompts are waiting, which is the limit.`, "Wait, or cancel them.");
  }
}

/** An agent names its choices when it first starts. */
export function offeredSettings({ store }: PlaneContext, { id, agentId, agentSessionId }: AgentSession): Settings {
  if (!agentSessionId) throw new Failure("invalid", `${agentId} has not started yet.`, "Try again when it has.");
  return store.settingsOf(id);
}

/** The value that `wanted` names, by id or name in any letter case. It changes nothing. */
export function validateChoice(
  context: PlaneContext,
  session: AgentSession,
  kind: SettingKind,
  wanted: string,
): string {
  const { config } = context;
  const { agentId } = session;
  const setting = offeredSettings(context, session)[kind];
  if (!setting) throw new Failure("invalid", `${agentId} offers no choice of ${kind}.`);
  const matches = (text: string) => text.toLowerCase() === wanted.trim().toLowerCase();
  const choice = setting.choices.find(({ value }) => matches(value)) ??
    setting.choices.find(({ name }) => matches(name));
  const usable = setting.choices.map(({ value }) => value).filter((value) =>
    allowsSetting(config, agentId, kind, value)
  );
  const remedy = `Use one of: ${usable.join(", ")}.`;
  if (!choice) throw new Failure("invalid", `${agentId} has no ${kind} "${wanted}".`, remedy);
  if (usable.includes(choice.value)) return choice.value;
  const reason = `In the mode "${choice.value}", ${agentId} acts without asking, which its permissionMode forbids.`;
  throw new Failure("invalid", reason, remedy);
}

function validateResume(plan: SessionPlan, earlier: AgentSession, open: AgentSession[]): void {
  const { id, agentId, cwd, agentSessionId } = earlier;
  const successor = open.find((each) => each.id === id || (agentSessionId && each.agentSessionId === agentSessionId));
  if (successor) throw new Failure("invalid", `That session is still open, as ${successor.id}.`, "Prompt it instead.");
  if (plan.agentId !== agentId || plan.cwd !== cwd) {
    const reason = `Session ${id} can continue only with ${agentId}, in ${cwd}.`;
    throw new Failure("invalid", reason, "Leave out the agent and the folder.");
  }
}
