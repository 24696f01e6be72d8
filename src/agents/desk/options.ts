import type * as acp from "@agentclientprotocol/sdk/unstable";
import { SETTING_KINDS, type Settings } from "../runtime/runtime.ts";

const NAMES = { model: "Model", mode: "Mode" };

/** The editor's pickers for a session's model and mode. */
export function configOptionsOf(settings: Settings): acp.SessionConfigOption[] {
  return SETTING_KINDS.flatMap((kind) => {
    const setting = settings[kind];
    if (!setting?.choices?.length) return [];
    const options = setting.choices.map(({ value, name }) => ({ value, name }));
    return { type: "select", id: kind, category: kind, name: NAMES[kind], currentValue: setting.current, options };
  });
}
