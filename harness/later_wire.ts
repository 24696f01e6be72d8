/**
 * Respells one connection to gateway 2026.9.6 the way later releases speak, which npm does not have. It follows their
 * source and docs, and changes only shapes: the gateway behaves as before, so a script still calls `tool_call`. No I/O.
 * @module
 */
import { isJsonObject, type JsonObject } from "./json.ts";

export const LATER_VERSION = "2026.11.10";
const HISTORY_PAGE_BYTES = 512 * 1024;

const objectIn = (value: unknown): JsonObject => isJsonObject(value) ? value : {};
const isGone = (method: unknown) => String(method).startsWith("tasks.");

/** What a client has been sent of one run's text. */
interface Sent {
  assistant?: JsonObject;
  /** The latest `chat` delta as the gateway sent it, the start of its text that is stored, and what the client has. */
  delta?: JsonObject;
  stored?: string;
  unstored?: string;
}

export class LaterWire {
  readonly #runs = new Map<unknown, Sent>();
  #seq = 0;

  toGateway(request: JsonObject): JsonObject {
    const { method, params } = request;
    // The gateway refuses this name as it does any that it does not know.
    if (isGone(method)) return { ...request, method: `former.${method}` };
    if (method !== "chat.history") return request;
    return { ...request, params: { maxBytes: HISTORY_PAGE_BYTES, ...objectIn(params) } };
  }

  /** Events are dropped and added, so they are numbered anew. */
  toClient(original: JsonObject): JsonObject[] {
    const frame = objectIn(withLaterNames(original));
    const payload = objectIn(frame.payload);
    if (frame.type === "res") return [payload.type === "hello-ok" ? { ...frame, payload: laterHello(payload) } : frame];
    return this.#events(frame.event, payload).map(([event, payload]) => (
      { ...frame, event, payload, ..."seq" in frame && { seq: ++this.#seq } }
    ));
  }

  #events(event: unknown, payload: JsonObject): [event: unknown, payload: JsonObject][] {
    if (event === "task") return [];
    if (event !== "chat" && event !== "agent" && event !== "session.tool") return [[event, payload]];
    const { runId, state, stream } = payload;
    const data = objectIn(payload.data);
    const sent = this.#runs.get(runId) ?? {};
    this.#runs.set(runId, sent);
    const asChat = (payloads: JsonObject[]) => payloads.map((each): [string, JsonObject] => ["chat", each]);

    if (state === "delta") return asChat(chatDeltas(Object.assign(sent, { delta: payload })));
    if (stream === "assistant") return [[event, { ...payload, data: assistantData(sent, data) }]];
    // A message is stored before its first tool starts, and the last one before the run ends.
    const isStored = state === "final" || (stream === "tool" && data.phase === "start");
    const clearing = isStored ? chatDeltas(Object.assign(sent, { stored: textOf(sent.delta) })) : [];
    if (event === "chat" && state !== "status") this.#runs.delete(runId);
    return [...asChat(clearing), [event, stream === "tool" ? { ...payload, data: leanToolData(data) } : payload]];
  }
}

function laterHello(hello: JsonObject): JsonObject {
  const { methods, events } = hello.features as Record<"methods" | "events", string[]>;
  return {
    ...hello,
    server: { ...objectIn(hello.server), version: LATER_VERSION },
    features: { methods: methods.filter((each) => !isGone(each)), events: events.filter((each) => each !== "task") },
  };
}

/** Tool Search's wrapper and the ids of the calls through it, wherever the gateway names them and not the model. */
function withLaterNames(value: unknown, key = ""): unknown {
  if (["args", "arguments", "input"].includes(key)) return value;
  if (Array.isArray(value)) return value.map((item) => withLaterNames(item));
  if (isJsonObject(value)) {
    return Object.fromEntries(Object.entries(value).map(([name, field]) => [name, withLaterNames(field, name)]));
  }
  if (value === "tool_call" && (key === "name" || key === "toolName")) return "dispatch_action";
  return typeof value === "string" && key === "toolCallId" ? value.replace(/^tool_search_code:/, "tool_call:") : value;
}

/** A live result does not repeat its text in `details`. */
function leanToolData(data: JsonObject): JsonObject {
  const result = objectIn(data.result);
  if (!result.details) return data;
  const { aggregated: _output, ...details } = objectIn(result.details);
  const mirrors = data.name === "dispatch_action" && { tool: undefined, result: undefined };
  return { ...data, result: { ...result, details: { ...details, ...mirrors } } };
}

function assistantData(sent: Sent, data: JsonObject): JsonObject {
  const before = sent.assistant;
  sent.assistant = data;
  const { text, ...rest } = data;
  if (!before || before.itemId !== data.itemId || data.replace || data.mediaUrls) return data;
  const delta = addedTo(String(before.text), String(text));
  return delta ? { ...rest, delta } : data;
}

function chatDeltas(sent: Sent): JsonObject[] {
  const { delta, stored = "", unstored: before } = sent;
  const whole = textOf(delta);
  const text = (stored ? addedTo(stored, whole)?.replace(/^\n\n/, "") : undefined) ?? whole;
  if (text === (before ?? "")) return [];
  sent.unstored = text;
  const { message, replace: _replace, ...rest } = objectIn(delta);
  const snapshot = { ...rest, deltaText: text, message: { ...objectIn(message), content: [{ type: "text", text }] } };
  if (before === undefined) return [snapshot];
  const deltaText = addedTo(before, text);
  return [deltaText === undefined ? { ...snapshot, replace: true } : { ...rest, deltaText }];
}

const addedTo = (before: string, text: string) => text.startsWith(before) ? text.slice(before.length) : undefined;

function textOf(delta: JsonObject | undefined): string {
  const { content } = objectIn(delta?.message);
  return Array.isArray(content) ? String(objectIn(content[0]).text ?? "") : "";
}
