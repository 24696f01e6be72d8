/** Decides what becomes of one line from the editor. No I/O. */
import type { AnyMessage } from "@agentclientprotocol/sdk/unstable";
import { DEEPEST_NESTING, nestsTooDeep } from "../../common/nesting.ts";
import { PROTOCOL_VERSION } from "../initialize.ts";
import { LONGEST_LINE_BYTES, type LongLine } from "./lines.ts";

/** `pass` goes to the SDK, which refuses JSON that is no message. `answer` goes straight back to the editor. */
export interface Intake {
  pass?: AnyMessage;
  answer?: AnyMessage;
}

export function intakeOf(line: string | LongLine): Intake {
  if (typeof line !== "string") {
    const fault = `has ${line.bytes} bytes, and the limit is ${LONGEST_LINE_BYTES} bytes`;
    return refused(line, `The message ${fault}. Send fewer or smaller attachments.`);
  }
  if (!line.trim()) return {};
  try {
    return intakeOfJson(JSON.parse(line));
  } catch {
    return { answer: { jsonrpc: "2.0", id: null, error: { code: -32700, message: "The line is not JSON." } } };
  }
}

function intakeOfJson(message: AnyMessage): Intake {
  if (!nestsTooDeep(message)) return { pass: normalizeRequest(message) };
  const id = "id" in message && typeof message.id !== "object" ? message.id : null;
  const isReply = "result" in message || "error" in message;
  return refused({ id, isReply }, `The message nests more than ${DEEPEST_NESTING} deep. Send it flatter.`);
}

/** A reply is turned into an error, so that the request of ours which waits for it ends. */
function refused({ id, isReply }: Omit<LongLine, "bytes">, message: string): Intake {
  const frame = { jsonrpc: "2.0", id, error: { code: -32602, message, data: { kind: "invalid" } } } as const;
  return isReply ? { pass: frame } : { answer: frame };
}

type Fields = Record<string, unknown>;

const isFields = (value: unknown): value is Fields => typeof value === "object" && value !== null;

/** Lua and Lisp write an empty list as `{}`, or leave it out. */
const list = (value: unknown): unknown[] => Array.isArray(value) ? value : [];

/** Variables and headers are lists of `{name, value}`, but are often written as a map. */
function pairs(value: unknown): unknown[] {
  if (!isFields(value) || Array.isArray(value)) return list(value);
  return Object.entries(value).map(([name, each]) => ({ name, value: each }));
}

function mcpServer(server: unknown): unknown {
  if (!isFields(server)) return server;
  if ("url" in server) return { type: "http", ...server, headers: pairs(server.headers) };
  return { ...server, args: list(server.args), env: pairs(server.env) };
}

const OPENS_SESSION = new Set(["session/new", "session/load", "session/resume", "session/fork"]);

/** Repairs what real editors send and the SDK would refuse, wherever the meaning is plain. */
export function normalizeRequest<Message>(message: Message): Message {
  if (!isFields(message)) return message;
  const { method, params = [] } = message;
  if (typeof method !== "string") return message;
  // The same languages write an empty object as `[]`.
  if (params === null || (Array.isArray(params) && params.length === 0)) {
    return normalizeRequest({ ...message, params: {} });
  }
  if (!isFields(params)) return message;
  // Some send a date. Whatever is asked for, the answer names the one version that we speak.
  if (method === "initialize") return { ...message, params: { ...params, protocolVersion: PROTOCOL_VERSION } };
  if (OPENS_SESSION.has(method)) {
    return { ...message, params: { ...params, mcpServers: list(params.mcpServers).map(mcpServer) } };
  }
  return message;
}
