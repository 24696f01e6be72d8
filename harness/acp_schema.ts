/** Checks what an agent sends against ACP's JSON schema. The SDK validates no outgoing frame. @module */
import schema from "@agentclientprotocol/sdk/schema/v1/schema.unstable.json" with { type: "json" };
import { Ajv2020 } from "ajv/dist/2020.js";
import { isJsonObject, type JsonObject } from "./json.ts";

export class InvalidFrameError extends Error {
  override readonly name = "InvalidFrameError";
  constructor(problem: string, value: unknown) {
    super(`${problem}: ${JSON.stringify(value)?.slice(0, 1000)}`);
  }
}

const definitions: Record<string, JsonObject> = schema.$defs;

let validator: Ajv2020 | undefined;

/** Made at its first use, since many test files import this module and check no frame. */
function sharedValidator(): Ajv2020 {
  // The schema's root accepts any params, so only its definitions are of use. Its formats name integer widths.
  return validator ??= new Ajv2020({ strict: false, validateFormats: false }).addSchema({ $defs: definitions }, "acp");
}

/** Throws unless `value` fits one of the schema's `$defs`, such as "SessionUpdate". */
export function assertMatchesSchema(definition: string, value: unknown): void {
  const ajv = sharedValidator();
  const validate = ajv.getSchema(`acp#/$defs/${definition}`);
  if (!validate) throw new Error(`ACP's schema does not define ${definition}`);
  if (validate(value)) return;
  // A union fails once for each of its members; the deepest path is nearest to the real fault.
  const errors = (validate.errors ?? []).toSorted((a, b) => b.instancePath.length - a.instancePath.length);
  const telling = errors.filter(({ keyword }) => keyword !== "const");
  throw new InvalidFrameError(`Not a valid ${definition} (${ajv.errorsText(telling.slice(0, 3))})`, value);
}

/** Follows one connection, because a response's type depends on the request that it answers. */
export class AgentFrameValidator {
  readonly #unanswered = new Map<unknown, unknown>();

  noteClientFrame(frame: unknown): void {
    if (!isJsonObject(frame) || !("id" in frame) || "result" in frame || "error" in frame) return;
    this.#unanswered.set(frame.id, frame.method);
  }

  /** Throws an `InvalidFrameError` unless the agent may send this frame now. */
  checkAgentFrame(frame: unknown): void {
    if (!isJsonObject(frame) || frame.jsonrpc !== "2.0") throw new InvalidFrameError("Not a JSON-RPC 2.0 frame", frame);
    if ("id" in frame) assertMatchesSchema("RequestId", frame.id);
    if (typeof frame.method === "string") checkCall(frame.method, frame);
    else this.#checkResponse(frame);
  }

  #checkResponse(frame: JsonObject): void {
    if ("result" in frame === "error" in frame) throw new InvalidFrameError("Needs one of result and error", frame);
    const method = this.#unanswered.get(frame.id);
    const answersUnreadableLine = frame.id === null && "error" in frame;
    if (!this.#unanswered.delete(frame.id) && !answersUnreadableLine) {
      throw new InvalidFrameError("Answers no open request", frame);
    }
    const definition = "error" in frame ? "Error" : findDefinition(method, "Response", ["agent"]);
    if (definition) assertMatchesSchema(definition, frame.error ?? frame.result);
  }
}

function checkCall(method: string, frame: JsonObject): void {
  if (method.startsWith("_")) return; // An extension.
  const { update } = isJsonObject(frame.params) ? frame.params : { update: undefined };
  // agent-shell's own, which no schema has.
  if (method === "session/push" || (isJsonObject(update) && update.sessionUpdate === "session_push_end")) return;
  const kind = "id" in frame ? "Request" : "Notification";
  const definition = findDefinition(method, kind, ["client", "protocol"]);
  if (!definition) throw new InvalidFrameError(`ACP has no such ${kind.toLowerCase()} for a client`, frame);
  assertMatchesSchema(definition, frame.params);
}

function findDefinition(method: unknown, suffix: string, handledBy: readonly unknown[]): string | undefined {
  return Object.entries(definitions).find(([name, definition]) =>
    name.endsWith(suffix) && definition["x-method"] === method && handledBy.includes(definition["x-side"])
  )?.[0];
}
