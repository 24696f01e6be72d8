/** Repairs what real editors send and the SDK would refuse, wherever the meaning is plain. */
export const PROTOCOL_VERSION = 1;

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
