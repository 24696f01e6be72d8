/** A session's model and the agent's own mode: what may be chosen, and what a choice means for `permissionMode`. */
import { Failure } from "../../common/errors.ts";
import type { AgentsConfig } from "../config.ts";
import type { SettingKind } from "../runtime/runtime.ts";
import type { PlaneContext } from "./context.ts";
import type { AgentSession } from "./records.ts";
import { askingOf } from "./restraint.ts";

/** The value that `wanted` names, by id or name in any letter case. It changes nothing. */
export function validateChoice(
  { store, config }: PlaneContext,
  { id, agentId, agentSessionId }: AgentSession,
  kind: SettingKind,
  wanted: string,
): string {
  const setting = store.settingsOf(id)[kind];
  if (!setting) {
    throw agentSessionId
      ? new Failure("invalid", `${agentId} offers no choice of ${kind}.`)
      : new Failure("invalid", `${agentId} has not started yet.`, "Try again when it has.");
  }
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
