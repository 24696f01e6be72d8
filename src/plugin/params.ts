/** Checks what a client sends. Any client that may write can call the plugin, and it carries no library. */
import { isFields } from "../common/merged.ts";
import { DEEPEST_NESTING, nestsTooDeep } from "../common/nesting.ts";
import { type Exchange, INBOX_PROTOCOL } from "./inbox/protocol.ts";
import {
  AGENT_TOOL_NAMES,
  type LeaseTerms,
  type Offer,
  type PairingWait,
  PROTOCOL,
  type Result,
  TOOL_NAMES,
} from "./protocol.ts";

const LONGEST_ID = 512;
const MOST_RUNS = 16;
const LONGEST_TERMS = 200_000;
const MOST_PLACES = 10_000;

/** `wanted` follows "It must be". */
interface Check {
  wanted: string;
  holds(value: unknown): boolean;
}

const text: Check = { wanted: "text", holds: (value) => typeof value === "string" };
const id: Check = {
  wanted: `text of 1 to ${LONGEST_ID} characters`,
  holds: (value) => typeof value === "string" && !!value && value.length <= LONGEST_ID,
};
const oneOf = (...values: unknown[]): Check => ({
  wanted: values.join(" or "),
  holds: (value) => values.includes(value),
});
const listOf = (most: number, item: Check): Check => ({
  wanted: `a list of at most ${most}, each ${item.wanted}`,
  holds: (value) => Array.isArray(value) && value.length <= most && value.every(item.holds),
});

function checked<Params>(params: unknown, checks: Record<string, Check>): Params {
  const wrong = Object.entries(checks).find(([name, { holds }]) => !isFields(params) || !holds(params[name]));
  if (wrong) throw new Error(`claw-acp's plugin got an invalid ${wrong[0]}. It must be ${wrong[1].wanted}.`);
  return params as Params;
}

/** These are kept, and sent to the model with each of its calls. */
function termsOf<Terms>(params: unknown, names: readonly unknown[], further: Record<string, Check> = {}): Terms {
  const terms = checked<Terms>(params, {
    protocol: oneOf(PROTOCOL),
    leaseId: id,
    graceMs: { wanted: "a number from 0", holds: (value) => typeof value === "number" && value >= 0 },
    tools: listOf(names.length, {
      wanted: "a declared tool with its description and parameters",
      holds: (tool) =>
        isFields(tool) && names.includes(tool.name) && text.holds(tool.description) && isFields(tool.parameters),
    }),
    ...further,
  });
  if (!nestsTooDeep(terms) && JSON.stringify(terms).length <= LONGEST_TERMS) return terms;
  throw new Error(
    `The lent tools and their instructions are over the limit of ${LONGEST_TERMS} characters, ` +
      `or nest over ${DEEPEST_NESTING} deep. Use fewer MCP servers, or shorten AGENTS.md.`,
  );
}

export const offerOf = (params: unknown): Offer => termsOf(params, AGENT_TOOL_NAMES);

export const leaseTermsOf = (params: unknown): LeaseTerms =>
  termsOf(params, TOOL_NAMES, {
    sessionKey: id,
    runIds: listOf(MOST_RUNS, id),
    instructions: text,
    gatewayTools: oneOf("all", "no_files", "none"),
  });

export const leaseIdOf = (params: unknown): string => checked<{ leaseId: string }>(params, { leaseId: id }).leaseId;

export const pairingWaitOf = (params: unknown): PairingWait =>
  checked(params, { code: id, standsFor: { ...id, holds: (value) => value === undefined || id.holds(value) } });

const isBlock = (block: unknown) =>
  isFields(block) &&
  (block.type === "text" ? [block.text] : block.type === "image" ? [block.data, block.mimeType] : [undefined])
    .every(text.holds);

/** The gateway's limit on a frame bounds its size. */
const toolResult: Check = {
  wanted: `content of text and images, nested at most ${DEEPEST_NESTING} deep`,
  holds: (value) =>
    isFields(value) && Array.isArray(value.content) && value.content.every(isBlock) && !nestsTooDeep(value),
};

export function resultOf(params: unknown): Result {
  const answer: Record<string, Check> = isFields(params) && "error" in params
    ? { error: text }
    : { result: toolResult };
  return checked(params, { leaseId: id, callId: id, ...answer });
}

export function exchangeOf(params: unknown): Exchange {
  const list = listOf(MOST_PLACES, text);
  return checked(params, { protocol: oneOf(INBOX_PROTOCOL), serverId: id, bound: list, asking: list, done: list });
}
