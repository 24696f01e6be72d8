/** The shape of the file that `agents serve` reads: its own keys, and those of blocks pasted from OpenClaw's. */
import * as z from "zod";
import { didYouMean } from "../../common/suggest.ts";

const text = z.string().trim().min(1, "is empty");
const name = text.toLowerCase();
const amount = z.number().positive("must be above zero");
/** As in OpenClaw, zero means never. */
const hours = z.number().min(0, "must not be negative").transform((each) => each || Infinity);
const whole = z.int("must be a whole number");

function oneOf<const Choices extends readonly [string, ...string[]]>(...choices: Choices) {
  return name.pipe(z.enum(choices, `must be one of: ${choices.join(", ")}`) as z.ZodType<Choices[number], string>);
}

/** An object in which an unknown key is a mistake. */
function block<Shape extends z.ZodRawShape>(shape: Shape) {
  const hint = (key = "") => didYouMean(key, Object.keys(shape)) ?? `The keys here: ${Object.keys(shape).join(", ")}.`;
  return z.strictObject(shape, {
    error: (issue) => issue.code === "unrecognized_keys" ? `is not a setting. ${hint(issue.keys[0])}` : undefined,
  });
}

/** An entry of another type is the gateway's own business, and reads as undefined. */
function ifAcp<Entry extends z.ZodType>(entry: Entry, otherTypes: [string, ...string[]]) {
  return z.looseObject({ type: oneOf("acp", ...otherTypes).optional() })
    .refine((each) => each.type || !each.acp, { path: ["type"], error: 'is missing. Write type: "acp".' })
    .transform((each): unknown => each.type === "acp" ? each : undefined)
    .pipe(entry.optional());
}

/** It tunes OpenClaw's own runtime, and has no effect here. */
const ignored = z.unknown().optional();
const switchedOn = z.boolean().refine(Boolean, "is false, so no agent may run. Set it to true.").optional();
const backend = oneOf("acpx", "stdio").optional();
const mode = oneOf("run", "oneshot", "persistent").transform((each) => each === "oneshot" ? "run" : each).optional();

const permissionMode = oneOf("approve-reads", "approve-all", "deny-all");

const acp = block({
  defaultAgent: name.optional(),
  allowedAgents: z.array(name).default([]),
  workspaceRoots: z.array(text).default([]),
  allowSenders: z.array(name.regex(/^[a-z][\w-]*:[^\s*@]+$/, 'must be a channel and an id, such as "telegram:123"'))
    .default([]),
  threadBindings: block({ idleHours: hours.default(24), maxAgeHours: hours.default(168) }).prefault({}),
  maxConcurrentSessions: whole.min(1, "must be at least 1").default(8),
  keepClosedDays: z.union([amount, oneOf("forever")], 'must be a number above zero, or "forever"').default(30),
  runtime: block({ ttlMinutes: amount.default(120), maxRunMinutes: amount.optional(), installCommand: ignored })
    .prefault({}),
  stream: block({
    coalesceIdleMs: whole.min(0, "must not be negative").max(60_000, "must be at most 60000").default(300),
    maxChunkChars: whole.min(50, "must be at least 50").max(4000, "must be at most 4000").default(1200),
    deliveryMode: ignored,
    repeatSuppression: ignored,
    tagVisibility: ignored,
  }).prefault({}),
  permissionMode: permissionMode.default("approve-reads"),
  nonInteractivePermissions: oneOf("deny", "fail").default("deny"),
  agents: z.record(
    name,
    block({
      command: z.array(z.string(), 'must be a list of the program and its arguments, such as ["my-agent", "--acp"]')
        .refine(([program]) => program?.trim(), "names no program").optional(),
      env: z.record(z.string(), z.string()).default({}),
      permissionMode: permissionMode.optional(),
    }),
  ).default({}),
  enabled: switchedOn,
  dispatch: block({ enabled: switchedOn }).optional(),
  backend,
  fallbacks: ignored,
});

const gatewayAgent = z.object({
  runtime: ifAcp(
    block({ type: name, acp: block({ agent: name.optional(), backend, mode, cwd: text.optional() }).prefault({}) }),
    ["embedded"],
  ).optional(),
});

const binding = block({
  type: name,
  agentId: name,
  comment: ignored,
  acp: block({ label: text.optional(), cwd: text.optional(), backend, mode }).prefault({}),
  match: block({
    channel: oneOf("telegram", "discord"),
    accountId: text.default("default"),
    guildId: ignored,
    // A Discord id is too long for a number, which would change its last digits.
    peer: block({ kind: oneOf("group", "channel", "direct"), id: text }),
  }),
});

export const configFile = block({
  acp,
  bindings: z.array(ifAcp(binding, ["route"])).default([]),
  agents: z.object({
    list: z.array(gatewayAgent.extend({ id: name })).default([]),
    entries: z.record(name, gatewayAgent).default({}),
  }).prefault({}),
  channels: ignored,
  $schema: ignored,
});

export type ConfigFile = z.output<typeof configFile>;
