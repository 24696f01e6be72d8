/** A session's model and the agent's own mode: what may be chosen, and what a choice means for `permissionMode`. */
import { Failure } from "../../common/errors.ts";
import type { AgentsConfig } from "../config.ts";
import type { SettingKind, Settings } from "../runtime/runtime.ts";
import type { PlaneContext } from "./context.ts";
import type { AgentSession } from "./records.ts";
import { askingOf } from "./permission_mode.ts";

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
  const usable = setting.choices.map(({ value }) => value).filter((value) => isUsable(config, agentId, kind, value));
  const remedy = `Use one of: ${usable.join(", ")}.`;
  if (!choice) throw new Failure("invalid", `${agentId} has no ${kind} "${wanted}".`, remedy);
  if (usable.includes(choice.value)) return choice.value;
  const reason = `In the mode "${choice.value}", ${agentId} acts without asking, which its permissionMode forbids.`;
  throw new Failure("invalid", reason, remedy);
}

export function isUsable(config: AgentsConfig, agentId: string, kind: SettingKind, value: string): boolean {
  return kind !== "mode" || (askingOf(config, agentId)?.modes?.includes(value) ?? true);
}
