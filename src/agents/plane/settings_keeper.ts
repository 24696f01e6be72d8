/** Keeps one session's agent in the model and mode that are stored, and out of any mode in which it would not ask. */
import { Failure, messageOf } from "../../common/errors.ts";
import { SETTING_KINDS, type SettingKind } from "../runtime/runtime.ts";
import type { PlaneContext } from "./context.ts";
import { askingOf, permissionModeOf } from "./permission_mode.ts";
import { isUsable } from "./settings.ts";

/** What the session's actor does for it. */
export interface KeeperHooks {
  change(work: () => void): void;
  note(text: string): void;
  /** Stops the present run, as a failure. */
  fail(reason: string): void;
  /** Whether the agent is at a major version that was not tried. */
  isUntried(): boolean;
}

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
