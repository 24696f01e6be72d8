/** Refuses a spawn, a prompt or a setting that cannot be taken, and fills in what a spawn leaves out. It changes nothing. */
import { Failure } from "../../common/errors.ts";
import { pathWithin } from "../../common/paths.ts";
import type { AgentEntry, AgentsConfig, Mode } from "../config/config.ts";
import { allowedAgent, allowedFolder, originOf } from "../policy/allowlist.ts";
import { allowsSetting, requireAsking } from "../policy/permission_mode.ts";
import type { SettingKind, Settings } from "../runtime/runtime.ts";
import type { PlaneContext } from "./context.ts";
import { type AgentSession, type NewBinding, newSessionId } from "./records.ts";

const LONGEST_PROMPT_CHARS = 1_000_000;
const MOST_QUEUED_RUNS = 100;

export interface SpawnRequest {
  /** For a caller who had to name the session before it began. */
  id?: string;
  task?: string;
  agentId?: string;
  mode?: Mode;
  cwd?: string;
  /** The caller's own folder, as a real path. It is taken if it is allowed and nothing else names one. */
  currentFolder?: string;
  /** It works in a git worktree of that folder's repository, on a branch of its own. */
  worktree?: boolean;
  label?: string;
  /** Our id or label for a session, or the agent's own id. */
  resumeSessionId?: string;
  /** The conversation that asked. */
  replyTo?: string;
  binding?: NewBinding;
}

export type SessionPlan = Pick<
  AgentSession,
  "id" | "agentId" | "mode" | "cwd" | "label" | "agentSessionId" | "adopted" | "worktree"
>;

/** `earlier` is the session that it is to continue, if we have it. */
export function validateSpawn(
  context: PlaneContext,
  request: SpawnRequest,
  earlier?: AgentSession,
): SessionPlan {
  const { store, config } = context;
  const { id = newSessionId(), binding, task } = request;
  const adoptedId = earlier ? undefined : request.resumeSessionId || undefined;
  if (adoptedId && !request.agentId) {
    const remedy = `See "claw-acp agents sessions --closed". If it began in an agent's own terminal, name that agent.`;
    throw new Failure("not_found", `There is no session "${adoptedId}".`, remedy);
  }
  const open = store.openSessions();
  sessionsInTheWay(context);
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
  const folder = chosenFolder(config, agent, { ...request, cwd: request.cwd ?? (earlier && originOf(earlier)) });
  const agentSessionId = earlier?.agentSessionId ?? adoptedId ?? null;
  const adopted = earlier?.adopted ?? (adoptedId ? 1 : 0);
  const plan: SessionPlan = { id, agentId, mode, cwd: folder, label, agentSessionId, adopted, worktree: null };
  if (earlier) validateResume(plan, earlier, open);
  if (earlier?.worktree) return { ...plan, cwd: earlier.cwd, worktree: { ...earlier.worktree, keptFor: undefined } };
  if (!request.worktree) return plan;
  if (request.resumeSessionId) {
    throw new Failure("invalid", "A session can continue only in its own folder.", "Leave out the worktree.");
  }
  if (!context.worktrees) throw new Failure("invalid", "This server makes no worktrees.");
  return { ...plan, ...context.worktrees.plan(folder, id, label) };
}

export function chosenFolder(
  config: AgentsConfig,
  agent: AgentEntry,
  { cwd, currentFolder }: Pick<SpawnRequest, "cwd" | "currentFolder">,
): string {
  const isAllowed = currentFolder && config.workspaceRoots.some((root) => pathWithin(root, currentFolder));
  return allowedFolder(config, cwd ?? agent.cwd ?? (isAllowed ? currentFolder : undefined));
}

/** The idle sessions that have to close for one more to open, the longest idle first. Throws if there are too few. */
export function sessionsInTheWay({ store, config }: PlaneContext): AgentSession[] {
  const isIdle = ({ id, state }: AgentSession) => state !== "creating" && store.unfinishedRuns(id) === 0;
  const open = store.openSessions().filter((session) => !(session.closing && isIdle(session)));
  const excess = Math.max(0, open.length + 1 - config.maxConcurrentSessions);
  const idle = open.filter((session) => isIdle(session) && store.bindingOf(session.id)?.kind !== "configured");
  if (idle.length >= excess) return idle.sort((one, other) => one.activeAt - other.activeAt).slice(0, excess);
  const reason = `${open.length} sessions are open, which is the limit, and they are at work or configured.`;
  throw new Failure("failed", reason, "Wait for one, or close one.");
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
  const { id, agentId, agentSessionId, worktree } = earlier;
  const cwd = originOf(earlier);
  const successor = open.find((each) =>
    each.id === id || (agentSessionId && each.agentSessionId === agentSessionId) ||
    (worktree && each.worktree?.path === worktree.path)
  );
  if (successor) throw new Failure("invalid", `That session is still open, as ${successor.id}.`, "Prompt it instead.");
  if (plan.agentId !== agentId || plan.cwd !== cwd) {
    const reason = `Session ${id} can continue only with ${agentId}, in ${cwd}.`;
    throw new Failure("invalid", reason, "Leave out the agent and the folder.");
  }
}
