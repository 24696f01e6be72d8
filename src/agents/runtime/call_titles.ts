/** Has each of one turn's tool calls name its command or its files. No I/O. */
import { commandOf, pathsOf, withSubject } from "../../client/call_subject.ts";
import type { PermissionRequest } from "../../client/permissions.ts";
import type { ToolCall, TurnEvent } from "../../turn/events.ts";

const hasSubject = (call: ToolCall) => commandOf(call) !== undefined || pathsOf(call).length > 0;

export class CallTitles {
  readonly #open = new Map<string, ToolCall>();

  constructor(private readonly folder: string) {}

  push(event: TurnEvent): TurnEvent[] {
    if (event.type === "tool_finished") this.#open.delete(event.id);
    if (event.type !== "tool_started" && event.type !== "tool_updated") return [event];
    const before = this.#open.get(event.id);
    if (before && hasSubject(before) && !hasSubject(event.call)) return [];
    const call = withSubject(event.call, this.folder);
    this.#open.set(event.id, call);
    return [{ ...event, call }];
  }

  /** Qwen Code says what a call is about only in the request for it. */
  requested({ toolCallId: id = "", call }: PermissionRequest): TurnEvent[] {
    const before = this.#open.get(id);
    if (!before || hasSubject(before) || !hasSubject(call)) return [];
    return this.push({ type: "tool_updated", id, call: { ...call, name: before.name } });
  }
}
