/** What the plugin needs of the gateway's configuration, and how to take that back. No I/O. */
import { Failure } from "../../common/errors.ts";
import { PLUGIN_ID } from "../../plugin/protocol.ts";
import type { ConfigSnapshot } from "../configuration.ts";

type Config = Pick<ConfigSnapshot["config"], "plugins" | "channels">;

export interface SettingsChange {
  /** Merged into `plugins`, where `null` deletes. */
  plugins?: object;
  /** What the owner would not expect of it. */
  note?: string;
}

export const ENTRY = { enabled: true, hooks: { allowConversationAccess: true, allowPromptInjection: null } };

/** The memory slot has a default, whose plugin the allow list does not hold back. */
export const ONLY_OURS = { enabled: true, allow: [PLUGIN_ID], slots: { memory: "none" } };

export const TURNED_ON = `Plugins were off. They are now on, for ${PLUGIN_ID} alone: plugins.allow names no other, ` +
  'and plugins.slots.memory is "none".';

/** Ours, the words for an empty slot, and the members of `channels` that are no channel. */
export const NO_OTHERS = [PLUGIN_ID, "none", "legacy", "defaults", "modelByChannel"];

export const DENIED = new Failure("invalid", `plugins.deny names ${PLUGIN_ID}.`, "Take it out, then try again.");

export function othersWouldStart(others: string): Failure {
  return new Failure(
    "invalid",
    `The gateway's plugins are off, and turning them on would also start ${others}.`,
    'If you want that, run "openclaw config set plugins.enabled true", then try again.',
  );
}

export function changeToInstall(config: Config): SettingsChange {
  const { enabled, allow = [], deny = [], entries } = config.plugins ?? {};
  if (deny.includes(PLUGIN_ID)) throw DENIED;
  const ours = { entries: { [PLUGIN_ID]: ENTRY } };
  if (enabled === false) {
    const others = othersIn(config);
    if (others.length > 0) throw othersWouldStart(others.join(", "));
    return { plugins: { ...ONLY_OURS, ...ours }, note: TURNED_ON };
  }
  // An empty list allows every plugin.
  if (allow.length > 0 && !allow.includes(PLUGIN_ID)) return { plugins: { allow: [...allow, PLUGIN_ID], ...ours } };
  const { enabled: isOn, hooks } = entries?.[PLUGIN_ID] ?? {};
  return isOn && hooks?.allowConversationAccess && hooks.allowPromptInjection !== false ? {} : { plugins: ours };
}

/** A gateway that uninstalls the only allowed plugin drops the list, which starts all others. This id holds it open. */
const STAND_IN = "none";

export function changeToHoldList({ plugins: { allow = [] } = {} }: Config): SettingsChange {
  const isOursAlone = allow.length > 0 && allow.every((id) => id === PLUGIN_ID);
  return isOursAlone ? { plugins: { allow: [PLUGIN_ID, STAND_IN] } } : {};
}

export function changeToReleaseList({ plugins: { allow = [] } = {} }: Config): SettingsChange {
  return allow.join() === [PLUGIN_ID, STAND_IN].join() ? { plugins: { allow: [PLUGIN_ID] } } : {};
}

export function changeToUninstall(config: Config): SettingsChange {
  const { allow = [], entries = {}, slots } = config.plugins ?? {};
  const ours = PLUGIN_ID in entries ? { entries: { [PLUGIN_ID]: null } } : undefined;
  const rest = allow.filter((id) => id !== PLUGIN_ID && id !== STAND_IN);
  // The gateway leaves an entry behind, so a list without ours and without that is not of our making.
  if (rest.length === allow.length || (!ours && !allow.includes(PLUGIN_ID))) return { plugins: ours };
  if (rest.length > 0) return { plugins: { allow: rest, ...ours } };
  if (slots?.memory === "none" && othersIn(config).length === 0) {
    const rid = Object.keys(slots).length === 1 ? null : { memory: null };
    return { plugins: { enabled: false, allow: null, slots: rid, ...ours }, note: "No other ran, so plugins are off." };
  }
  const plugins = allow.includes(STAND_IN) ? { allow: [PLUGIN_ID], ...ours } : ours;
  return { plugins, note: `plugins.allow still names ${PLUGIN_ID}, since an empty list allows every plugin.` };
}

/** The other plugins that the configuration asks for. A slot or a channel does so whatever the allow list says. */
function othersIn({ plugins: { allow = [], entries = {}, slots = {} } = {}, channels = {} }: Config): string[] {
  const named = [
    ...allow,
    ...Object.values(slots),
    ...Object.keys(entries).filter((id) => entries[id]?.enabled),
    ...Object.keys(channels).filter((id) => channels[id]?.enabled !== false),
  ];
  return [...new Set(named).difference(new Set(NO_OTHERS))];
}
