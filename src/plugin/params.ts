/** Checks what a client sends. Any client that may write can call the plugin, and it carries no library. */
import { isFields } from "../common/merged.ts";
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

const isId = (value: unknown): value is string => typeof value === "string" && !!value && value.length <= LONGEST_ID;
const isList = (value: unknown, most: number, isItem: (item: unknown) => boolean) =>
  Array.isArray(value) && value.length <= most && value.every(isItem);

function checked<Params>(params: unknown, checks: Record<string, (value: unknown) => boolean>): Params {
  const wrong = Object.keys(checks).find((name) => !isFields(params) || !checks[name]!(params[name]));
  if (wrong) throw new Error(`invalid ${wrong}`);
  return params as Params;
}

const areToolsOf = (names: readonly unknown[]) => (tools: unknown) =>
  isList(
    tools,
    names.length,
    (tool) =>
      isFields(tool) && names.includes(tool.name) && typeof tool.description === "string" && isFields(tool.parameters),
  );

const LEASE = {
  protocol: (value: unknown) => value === PROTOCOL,
  leaseId: isId,
  graceMs: (value: unknown) => typeof value === "number" && value >= 0,
};

export const offerOf = (params: unknown): Offer => checked(params, { ...LEASE, tools: areToolsOf(AGENT_TOOL_NAMES) });

export function leaseTermsOf(params: unknown): LeaseTerms {
  const terms = checked<LeaseTerms>(params, {
    ...LEASE,
    sessionKey: isId,
    runIds: (value) => isList(value, MOST_RUNS, isId),
    tools: areToolsOf(TOOL_NAMES),
    instructions: (value) => typeof value === "string",
    gatewayTools: (value) => value === "all" || value === "no_files" || value === "none",
  });
  if (JSON.stringify(terms).length > LONGEST_TERMS) throw new Error(`over ${LONGEST_TERMS} characters`);
  return terms;
}

export const leaseIdOf = (params: unknown): string => checked<{ leaseId: string }>(params, { leaseId: isId }).leaseId;

export const pairingWaitOf = (params: unknown): PairingWait =>
  checked(params, { code: isId, standsFor: (value) => value === undefined || isId(value) });

const isBlock = (block: unknown) =>
  isFields(block) &&
  (block.type === "text" ? [block.text] : block.type === "image" ? [block.data, block.mimeType] : [undefined])
    .every((field) => typeof field === "string");

export function resultOf(params: unknown): Result {
  return checked(params, {
    leaseId: isId,
    callId: isId,
    ...isFields(params) && "error" in params
      ? { error: (value) => typeof value === "string" }
      : { result: (value) => isFields(value) && isList(value.content, Infinity, isBlock) },
  });
}
