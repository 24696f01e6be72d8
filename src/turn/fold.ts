/** What a turn's assembled events come to so far, so that a printer or a projector keeps only its wording. No I/O. */
import type { BlockFinal, PlanEntry, ToolCall, TurnEvent } from "./events.ts";
import { CORRECTION_MARK } from "./markdown.ts";

const TAIL_CHARS = 4_000;

/** Later events change it in place. */
export interface RunningCall {
  call: ToolCall;
  /** The end of its output. */
  tail: string;
}

export type ToolEvent = Extract<TurnEvent, { type: `tool_${string}` }>;

/** An event of a call has the call, and `before` is how that stood until then. A correction is a new message. */
export type FoldedEvent =
  | Exclude<TurnEvent, BlockFinal | ToolEvent>
  | ToolEvent & { tool: RunningCall; before?: ToolCall };

export class TurnFold {
  /** By id, in the order that they started. */
  readonly running = new Map<string, RunningCall>();
  plan: PlanEntry[] = [];

  /** Undefined for an event of a call that is not running. */
  take(event: TurnEvent): FoldedEvent | undefined {
    if (event.type === "plan") this.plan = event.entries;
    if (event.type === "block_final") {
      return { ...event, type: "text_delta", offset: 0, text: `${CORRECTION_MARK}\n\n${event.text}` };
    }
    if (!isToolEvent(event)) return event;
    const before = this.running.get(event.id)?.call;
    if (event.type === "tool_started") this.running.set(event.id, { call: event.call, tail: "" });
    const tool = this.running.get(event.id);
    if (!tool) return undefined;
    if (event.type === "tool_updated") tool.call = event.call;
    if (event.type === "tool_progress") tool.tail = (tool.tail + event.text).slice(-TAIL_CHARS);
    if (event.type === "tool_finished") this.running.delete(event.id);
    return { ...event, tool, before };
  }
}

export const isToolEvent = (event: { type: string }): event is ToolEvent => event.type.startsWith("tool_");

/** The last message of the answer, once `event` is added. A correction takes its place. */
export function answerAfter(message: string, event: TurnEvent): string {
  if (!("channel" in event) || event.channel !== "answer") return message;
  return event.type === "text_delta" && event.offset > 0 ? message + event.text : event.text;
}
