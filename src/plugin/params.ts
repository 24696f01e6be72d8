/** Checks what a client sends. Any client that may write can call the plugin, and it carries no library. */
import { isFields } from "../common/merged.ts";
import { type Attachment, isProjectTool, PROTOCOL, type Result, TOOL_NAMES } from "./protocol.ts";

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

const isTool = (tool: unknown) =>
  isFields(tool) && typeof tool.name === "string" && isProjectTool(tool.name) &&
  typeof tool.description === "string" && isFields(tool.parameters);

export function attachmentOf(params: unknown): Attachment {
  const attachment = checked<Attachment>(params, {
    protocol: (value) => value === PROTOCOL,
    leaseId: isId,
    sessionKey: isId,
    runIds: (value) => isList(value, MOST_RUNS, isId),
    tools: (value) => isList(value, TOOL_NAMES.length, isTool),
    instructions: (value) => typeof value === "string",
    gatewayTools: (value) => value === "all" || value === "no_files" || value === "none",
    graceMs: (value) => typeof value === "number" && value >= 0,
  });
  if (JSON.stringify(attachment).length > LONGEST_TERMS) throw new Error(`over ${LONGEST_TERMS} characters`);
  return attachment;
}

export const leaseIdOf = (params: unknown): string => checked<{ leaseId: string }>(params, { leaseId: isId }).leaseId;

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
