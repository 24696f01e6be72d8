/** What an agent has said of a session, beside its messages: options, commands, usage and activity. No I/O. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import * as z from "zod";
import { ACTIVITY } from "../turn/meta.ts";

export interface SessionFacts {
  /** The gateway's agent, or the name that another ACP agent gives itself. */
  agent?: string;
  title?: string;
  options: acp.SessionConfigOption[];
  modes?: acp.SessionModeState;
  commands: acp.AvailableCommand[];
  usage?: acp.UsageUpdate;
  isConnected: boolean;
  /** The ids of the running turns that this client did not begin. */
  otherTurns: string[];
}

/** One of the things that a user can choose for a session. Without `id` it is ACP's older session mode. */
export interface Setting {
  id?: string;
  name: string;
  current: string;
  choices: acp.SessionConfigSelectOption[];
}

export type Opened = Pick<acp.NewSessionResponse, "sessionId" | "configOptions" | "modes" | "_meta">;

const activity = z.object({ connected: z.boolean(), turn: z.string(), running: z.boolean() }).partial().catch({});

export const activityIn = (update: acp.SessionUpdate) => activity.parse(update._meta?.[ACTIVITY]);

export function factsOf({ configOptions, modes, _meta }: Opened, agentName: string | undefined): SessionFacts {
  return {
    agent: /^agent:([^:]+):/.exec(String(_meta?.sessionKey))?.[1] ?? agentName,
    options: configOptions ?? [],
    modes: modes ?? undefined,
    commands: [],
    isConnected: true,
    otherTurns: [],
  };
}

export function factsAfter(facts: SessionFacts, update: acp.SessionUpdate): SessionFacts {
  switch (update.sessionUpdate) {
    case "config_option_update":
      return { ...facts, options: update.configOptions };
    case "current_mode_update":
      return { ...facts, modes: facts.modes && { ...facts.modes, currentModeId: update.currentModeId } };
    case "available_commands_update":
      return { ...facts, commands: update.availableCommands };
    case "usage_update":
      return { ...facts, usage: update };
    case "session_info_update": {
      const { connected = facts.isConnected, turn, running } = activityIn(update);
      const others = facts.otherTurns.filter((id) => id !== turn);
      const otherTurns = turn && running ? [...others, turn] : others;
      return { ...facts, title: update.title ?? facts.title, isConnected: connected, otherTurns };
    }
    default:
      return facts;
  }
}

export function settingsOf({ options, modes }: SessionFacts): (Setting & { category?: string | null })[] {
  const selects = options.filter((option) => option.type === "select").map((option) => ({
    id: option.id,
    category: option.category,
    name: option.name,
    current: option.currentValue,
    choices: option.options.flatMap((each) => "value" in each ? [each] : each.options),
  }));
  // An agent that has options repeats one of them as its modes.
  if (selects.length > 0 || !modes) return selects;
  const choices = modes.availableModes.map(({ id, name, description }) => ({ value: id, name, description }));
  return [{ category: "mode", name: "Mode", current: modes.currentModeId, choices }];
}

/** By its id or its category. */
export function settingOf(facts: SessionFacts, kind: "agent" | "model" | "mode"): Setting | undefined {
  return settingsOf(facts).find(({ id, category }) => id === kind || category === kind);
}
