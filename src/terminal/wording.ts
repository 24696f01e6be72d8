/** What every view says alike of a turn: its changes, its outputs, its plan and its ending. No I/O. */
import { hunksOf } from "../common/hunks.ts";
import type { Diff, Ending, PlanEntry, ToolOutcome } from "../turn/events.ts";
import { oneLine, outputLines } from "./inert.ts";
import type { Style } from "./output.ts";

export type Styled = [text: string, style: Style];

export const PLAN_MARKS: Record<PlanEntry["status"], string> = { pending: "[ ]", in_progress: "[>]", completed: "[x]" };

export const OUTPUT_LINES = 10;

/** A change as a header and signed lines. */
export function unifiedLines({ path, oldText, newText }: Diff): string[] {
  return hunksOf(oldText ?? "", newText).flatMap(({ lines }) => [`@@ ${path}`, ...lines]);
}

/** The last lines of a tool's output, after a count of the others. */
export function tailOf(output: string): string[] {
  const lines = outputLines(output);
  const earlier = lines.length - OUTPUT_LINES;
  return earlier > 0 ? [`… ${earlier} earlier lines`, ...lines.slice(earlier)] : lines;
}

/** What stands below a tool's output. */
export function closingLines({ ok, images = [], exit }: ToolOutcome): Styled[] {
  const pictures = images.map(({ mimeType }): Styled => [`  [Picture: ${oneLine(mimeType)}]`, "dim"]);
  return ok ? pictures : [...pictures, [exit?.code ? `  failed with status ${exit.code}` : "  failed", "red"]];
}

const EARLY_STOPS = {
  max_tokens: "The answer is incomplete: the model reached its token limit.",
  max_turn_requests: "The answer is incomplete: the agent reached its limit of steps.",
  refusal: "The agent refused.",
};

/** Undefined for the usual ending. */
export function remarkOn(ending: Ending): Styled | undefined {
  if (ending.type === "turn_failed") return [ending.message, "red"];
  if (ending.type === "turn_cancelled") return ["Cancelled.", "yellow"];
  return ending.reason === "end_turn" ? undefined : [EARLY_STOPS[ending.reason], "yellow"];
}
