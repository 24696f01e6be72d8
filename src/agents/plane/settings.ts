/** A session's model and the agent's own mode: what may be chosen, and what a choice means for `permissionMode`. */
import { Failure, messageOf } from "../../common/errors.ts";
import type { AgentsConfig } from "../config/config.ts";
import { askingOf, permissionModeOf } from "../policy/permission_mode.ts";
import { SETTING_KINDS, type SettingKind, type Settings } from "../runtime/runtime.ts";
import type { PlaneContext } from "./context.ts";
import type { AgentSession } from "./records.ts";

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

function isUsable(config: AgentsConfig, agentId: string, kind: SettingKind, value: string): boolean {
  return kind !== "mode" || (askingOf(config, agentId)?.modes?.includes(value) ?? true);
}

/** What the session's actor does for it. */
export interface KeeperHooks {
  change(work: () => void): void;
  note(text: string): void;
  /** Stops the present run, as a failure. */
  fail(reason: string): void;
  /** Whether the agent is at a major version that was not tried. */
  isUntried(): boolean;
}

/** Keeps one session's agent in the model and mode that are stored, and out of any mode in which it would not ask. */
export class SettingsKeeper {
  constructor(
    private readonly context: PlaneContext,
    private readonly id: string,
    private readonly hooks: KeeperHooks,
  ) {}

  /** Before each run. Throws if the agent stays in a mode in which it does not ask. */
  async apply(): Promise<void> {
    for (const kind of SETTING_KINDS) {
      const chosen = this.#stored(kind);
      if (chosen && this.#isUsable(kind, chosen)) await this.#set(kind, chosen);
      if (kind === "mode") await this.#restrain();
      // A choice made in the meantime is for the next run.
      if (this.#stored(kind) === chosen) this.#store(kind);
    }
  }

  /** The agent has changed a setting itself, as it does on leaving its plan mode. */
  async changed(kind: SettingKind, value: string): Promise<void> {
    try {
      if (!this.#isUsable(kind, value)) {
        await this.#restrain();
        this.hooks.note(
          `${this.#agentId} went into the mode "${value}", in which it does not ask, and is now in "${
            this.#present(kind)
          }".`,
        );
      }
      this.#store(kind);
    } catch (error) {
      this.hooks.fail(messageOf(error));
    }
  }

  async #restrain(): Promise<void> {
    const { modes: [mode] = [], gap } = askingOf(this.context.config, this.#agentId) ?? {};
    const asks = () => this.#isUsable("mode", this.#present("mode") ?? "");
    if (!mode || asks()) return;
    if (this.#present("mode")) await this.#set("mode", mode);
    // Of these it has been said that their permissionMode may not hold. That is not enough for "deny-all".
    const isWarnedOf = gap || this.hooks.isUntried();
    if (asks() || (isWarnedOf && permissionModeOf(this.context.config, this.#agentId) !== "deny-all")) return;
    throw new Failure(
      "failed",
      `${this.#agentId} could not be put into the mode "${mode}", in which it asks.`,
      `Update it, or set acp.agents.${this.#agentId}.permissionMode to "approve-all".`,
    );
  }

  async #set(kind: SettingKind, value: string): Promise<void> {
    if (value === this.#present(kind)) return;
    await this.context.runtime.configure(this.id, kind, value).catch((error) =>
      this.hooks.note(`${this.#agentId} did not take the ${kind} "${value}". ${messageOf(error)}`)
    );
  }

  #store(kind: SettingKind): void {
    const { store, runtime } = this.context;
    const setting = runtime.settings(this.id)[kind];
    if (setting) this.hooks.change(() => store.setSettings(this.id, { [kind]: setting }));
  }

  get #agentId(): string {
    return this.context.store.session(this.id)!.agentId;
  }

  #stored(kind: SettingKind): string | undefined {
    return this.context.store.settingsOf(this.id)[kind]?.current;
  }

  #present(kind: SettingKind): string | undefined {
    return this.context.runtime.settings(this.id)[kind]?.current;
  }

  #isUsable(kind: SettingKind, value: string): boolean {
    return isUsable(this.context.config, this.#agentId, kind, value);
  }
}
