/** A session's row as ACP config options, and a chosen value as a change of that row. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import { Failure } from "../../common/errors.ts";
import type { Agent, Model } from "../../gateway/sessions/catalog.ts";
import type { SessionPatch, SessionRow } from "../../gateway/sessions/row.ts";
import type { AccessMode } from "../../project/access.ts";

export interface OptionFacts {
  row: SessionRow;
  agent: Agent | undefined;
  /** All of the gateway's. */
  agents: Agent[];
  mayChangeAgent: boolean;
  models: Model[];
  hasPermissionModes: boolean;
  /** To a lent project. It takes the place of the gateway's permission mode. */
  access?: AccessMode;
}

export interface Option {
  id: string;
  name: string;
  description?: string;
  category?: string;
  /** The field of the row that it sets. The agent is none: it is part of the key. */
  field?: string;
  currentValue: string;
  options: acp.SessionConfigSelectOption[];
}

export const AGENT_OPTION = "agent";
export const ACCESS_OPTION = "permission_mode";

/** The options that get a bare picker, and what stands before their values. The rest have slash commands. */
const PICKER_LABELS: Record<string, string> = {
  [AGENT_OPTION]: "Agent: ",
  [ACCESS_OPTION]: "Access: ",
  model: "Model: ",
  thought_level: "Think: ",
  fast_mode: "Fast: ",
};

const PERMISSION_MODES: acp.SessionConfigSelectOption[] = [
  { value: "default", name: "Default", description: "As the gateway is configured" },
  { value: "read-only", name: "Read only", description: "No writes and no commands" },
  { value: "guarded", name: "Guarded", description: "Files in this folder; you approve commands" },
  { value: "workspace", name: "Workspace", description: "Files in this folder; a model reviews commands" },
  { value: "full", name: "Full access", description: "Any file and any command, without asking" },
];

const ACCESS_MODES: (acp.SessionConfigSelectOption & { value: AccessMode })[] = [
  { value: "read-only", name: "Read only", description: "No edits and no commands" },
  { value: "guarded", name: "Guarded", description: "You approve edits and commands" },
  { value: "workspace", name: "Workspace", description: "Edits go ahead; you approve commands" },
  { value: "full", name: "Full access", description: "Any edit and any command, without asking" },
];

/** The first value of each is what an unset field means. */
const LEVELS = [
  { id: "verbose_level", name: "Tool verbosity", field: "verboseLevel", values: ["off", "on", "full"] },
  { id: "trace_level", name: "Plugin trace", field: "traceLevel", values: ["off", "on"] },
  { id: "reasoning_level", name: "Reasoning output", field: "reasoningLevel", values: ["off", "on", "stream"] },
  { id: "response_usage", name: "Usage footer", field: "responseUsage", values: ["inherit", "off", "tokens", "full"] },
  { id: "elevated_level", name: "Elevated actions", field: "elevatedLevel", values: ["off", "on", "ask", "full"] },
] as const;

/** Option values that the gateway spells another way. */
const WIRE_VALUES: Record<string, SessionPatch> = {
  fastMode: { on: true, off: false },
  responseUsage: { inherit: null },
  permissionMode: { default: null },
};

const named = (value: string) => ({ value, name: value.charAt(0).toUpperCase() + value.slice(1) });
const referenceOf = (model: Model) => `${model.provider}/${model.id}`;

function currentReference({ row, agent }: OptionFacts): string | undefined {
  return row.model && row.modelProvider ? `${row.modelProvider}/${row.model}` : agent?.model?.primary;
}

export function currentModel(facts: OptionFacts): Model | undefined {
  const reference = currentReference(facts);
  return facts.models.find((model) => referenceOf(model) === reference);
}

function accessOption({ access, hasPermissionModes, row: { permissionMode = "default" } }: OptionFacts): Option[] {
  const picker = { id: ACCESS_OPTION, name: "Permissions", category: "mode" };
  if (access) return [{ ...picker, currentValue: access, options: ACCESS_MODES }];
  const option = { ...picker, field: "permissionMode", currentValue: permissionMode, options: PERMISSION_MODES };
  return hasPermissionModes ? [option] : [];
}

function agentOption({ agent, agents, mayChangeAgent }: OptionFacts): Option[] {
  if (!agent || agents.length < 2) return [];
  const description = mayChangeAgent ? "Can be changed until the first prompt" : "Start a new thread to choose another";
  const options = (mayChangeAgent ? agents : [agent]).map(({ id, name }) => ({ value: id, name: name ?? id }));
  return [{ id: AGENT_OPTION, name: "Agent", description, currentValue: agent.id, options }];
}

function modelOption(facts: OptionFacts): Option[] {
  const currentValue = currentReference(facts);
  const options = facts.models
    .filter(({ available }) => available !== false)
    .map((model) => ({ value: referenceOf(model), name: model.name ?? model.id, description: model.provider }));
  return currentValue ? [{ id: "model", name: "Model", category: "model", field: "model", currentValue, options }] : [];
}

function thoughtOption(facts: OptionFacts): Option {
  const source = [facts.row, currentModel(facts), facts.agent].find((each) => each?.thinkingLevels?.length);
  return {
    id: "thought_level",
    name: "Thinking",
    category: "thought_level",
    field: "thinkingLevel",
    currentValue: facts.row.thinkingLevel ?? source?.thinkingDefault ?? "off",
    options: source?.thinkingLevels?.map(({ id, label }) => ({ ...named(label ?? id), value: id })) ?? [],
  };
}

export function optionsOf(facts: OptionFacts): Option[] {
  const { fastMode } = facts.row;
  const all: Option[] = [
    ...accessOption(facts),
    ...modelOption(facts),
    thoughtOption(facts),
    {
      id: "fast_mode",
      name: "Fast mode",
      category: "model_config",
      field: "fastMode",
      currentValue: fastMode === "auto" ? "auto" : fastMode ? "on" : "off",
      options: ["off", "auto", "on"].map(named),
    },
    ...LEVELS.map(({ values, ...level }) => ({
      ...level,
      currentValue: facts.row[level.field] ?? values[0],
      options: values.map(named),
    })),
    ...agentOption(facts),
  ];
  // A slash command can set a value that no list has, and a picker must still be able to show it.
  return all.map((option) =>
    option.options.some(({ value }) => value === option.currentValue)
      ? option
      : { ...option, options: [...option.options, { value: option.currentValue, name: option.currentValue }] }
  );
}

/** The ids and values of the options that are not as a new session has them. */
export function choicesOf(facts: OptionFacts): [id: string, value: string][] {
  const defaults = optionsOf({ ...facts, row: { key: facts.row.key } });
  return optionsOf(facts)
    .filter(({ id, currentValue }) => currentValue !== defaults.find((each) => each.id === id)?.currentValue)
    .map(({ id, currentValue }) => [id, currentValue]);
}

export function configOptionsOf(options: Option[], hasBarePickers = false): acp.SessionConfigOption[] {
  return (hasBarePickers ? labelled(options) : options).map(({ field: _, ...option }) => ({
    type: "select",
    ...option,
  }));
}

function labelled(options: Option[]): Option[] {
  return Object.entries(PICKER_LABELS).flatMap(([id, label]) =>
    options.filter((option) => option.id === id).map((option) => ({
      ...option,
      options: option.options.map((value) => ({ ...value, name: label + value.name })),
    }))
  );
}

/** ACP's older modes mirror the thinking level, as they do in `openclaw acp`. */
export function modesOf(options: Option[]): acp.SessionModeState {
  const { currentValue, options: levels } = options.find(({ id }) => id === "thought_level")!;
  return { currentModeId: currentValue, availableModes: levels.map(({ value, name }) => ({ id: value, name })) };
}

/** Undefined where the row stays as it is, as for the ids that `openclaw acp` accepts and ignores. */
export function patchFor(options: Option[], id: string, value: unknown): SessionPatch | undefined {
  if (id === "timeout" || id === "timeout_seconds") return undefined;
  const option = options.find((each) => each.id === id);
  if (!option) {
    throw new Failure(
      "invalid",
      `There is no option "${id}".`,
      `Use one of: ${options.map(({ id }) => id).join(", ")}.`,
    );
  }
  const values = option.options.map((each) => each.value);
  if (typeof value !== "string" || !values.includes(value)) {
    throw new Failure("invalid", `"${value}" is not a value of ${id}.`, `Use one of: ${values.join(", ")}.`);
  }
  if (!option.field) return undefined;
  const wireValue = WIRE_VALUES[option.field]?.[value];
  return { [option.field]: wireValue === undefined ? value : wireValue };
}
