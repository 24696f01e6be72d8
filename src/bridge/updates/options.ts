/** A session's row as ACP config options, and a chosen value as a change of that row. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import { Failure } from "../../common/errors.ts";
import type { Agent, Model } from "../../gateway/sessions/catalog.ts";
import type { SessionPatch, SessionRow } from "../../gateway/sessions/row.ts";

export interface OptionFacts {
  row: SessionRow;
  agent: Agent | undefined;
  models: Model[];
  hasPermissionModes: boolean;
}

export interface Option {
  id: string;
  name: string;
  category?: string;
  /** The field of the row that it sets. */
  field: string;
  currentValue: string;
  options: acp.SessionConfigSelectOption[];
}

const PERMISSION_MODES: acp.SessionConfigSelectOption[] = [
  { value: "default", name: "Default", description: "As the gateway is configured" },
  { value: "read-only", name: "Read only", description: "No writes and no commands" },
  { value: "guarded", name: "Guarded", description: "Files in this folder; you approve commands" },
  { value: "workspace", name: "Workspace", description: "Files in this folder; a model reviews commands" },
  { value: "full", name: "Full access", description: "Any file and any command, without asking" },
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
  const { permissionMode = "default", fastMode } = facts.row;
  const permissions = { id: "permission_mode", name: "Permissions", category: "mode", field: "permissionMode" };
  const all: Option[] = [
    ...facts.hasPermissionModes ? [{ ...permissions, currentValue: permissionMode, options: PERMISSION_MODES }] : [],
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
  ];
  // A slash command can set a value that no list has, and a picker must still be able to show it.
  return all.map((option) =>
    option.options.some(({ value }) => value === option.currentValue)
      ? option
      : { ...option, options: [...option.options, { value: option.currentValue, name: option.currentValue }] }
  );
}

export function configOptionsOf(options: Option[]): acp.SessionConfigOption[] {
  return options.map(({ field: _, ...option }) => ({ type: "select", ...option }));
}

/** ACP's older modes mirror the thinking level, as they do in `openclaw acp`. */
export function modesOf(options: Option[]): acp.SessionModeState {
  const { currentValue, options: levels } = options.find(({ id }) => id === "thought_level")!;
  return { currentModeId: currentValue, availableModes: levels.map(({ value, name }) => ({ id: value, name })) };
}

/** Undefined for the ids that `openclaw acp` accepts and ignores. */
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
  const wireValue = WIRE_VALUES[option.field]?.[value];
  return { [option.field]: wireValue === undefined ? value : wireValue };
}
