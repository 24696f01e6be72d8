/** Follows and sets one session's model and mode, through ACP's config options or its older modes. */
import type { AgentClient } from "../../client/agent_client.ts";
import { factsAfter, factsOf, type Opened, type SessionFacts, settingOf } from "../../client/session_facts.ts";
import { Failure } from "../../common/errors.ts";
import { type SessionSpec, SETTING_KINDS, type SettingKind, type Settings } from "./runtime.ts";

export class AgentSettings {
  #facts: SessionFacts;
  /** An agent may echo a change that we have asked for. */
  #asked: Partial<Record<SettingKind, string>> = {};

  constructor(
    private readonly client: AgentClient,
    private readonly opened: Opened,
    private readonly onChanged: SessionSpec["onChanged"],
  ) {
    this.#facts = factsOf(opened, undefined);
  }

  get current(): Settings {
    return { model: settingOf(this.#facts, "model"), mode: settingOf(this.#facts, "mode") };
  }

  update(update: Parameters<typeof factsAfter>[1]): void {
    const before = this.current;
    this.#facts = factsAfter(this.#facts, update);
    if (update.sessionUpdate === "current_mode_update" && before.mode?.id) {
      // An agent with config options may tell of its mode in the older way alone.
      const options = this.#facts.options.map((option) =>
        option.id === before.mode?.id && option.type === "select"
          ? { ...option, currentValue: update.currentModeId }
          : option
      );
      this.#facts = { ...this.#facts, options };
    }
    for (const kind of SETTING_KINDS) {
      const setting = this.current[kind];
      if (setting && ![before[kind]?.current, this.#asked[kind]].includes(setting.current)) {
        this.onChanged(kind, setting);
      }
    }
  }

  async set(kind: SettingKind, value: string): Promise<void> {
    const [{ sessionId }, setting] = [this.opened, this.current[kind]];
    if (!setting) throw new Failure("failed", `The agent offers no choice of ${kind}.`);
    this.#asked[kind] = value;
    try {
      if (setting.id) {
        const options = await this.client.setOption(sessionId, setting.id, value);
        this.#facts = { ...this.#facts, options };
      } else {
        await this.client.setMode(sessionId, value);
        this.#facts = factsAfter(this.#facts, { sessionUpdate: "current_mode_update", currentModeId: value });
      }
    } finally {
      delete this.#asked[kind];
    }
  }
}
