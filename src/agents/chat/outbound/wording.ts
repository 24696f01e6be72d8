/** The server's own words about a run, in a chat's Markdown. */
import { commandOf, pathsOf } from "../../../client/call_subject.ts";
import type { Ending, StopReason, ToolCall, ToolOutcome } from "../../../turn/events.ts";
import { shortened } from "../../../turn/text.ts";
import { type Changes, changesText } from "../../changes/changes.ts";

const LONGEST_TITLE_CHARS = 160;

const STOPS: Record<StopReason, string> = {
  end_turn: "Done.",
  max_tokens: "Stopped at the model's token limit.",
  max_turn_requests: "Stopped at the agent's limit of steps.",
  refusal: "The agent refused.",
};

/** Someone else's words as inline code, cut to one short line. */
export function shortCode(text: string): string {
  const line = text.replace(/\s+/g, " ").replaceAll("`", "'").trim() || "?";
  return `\`${shortened(line, LONGEST_TITLE_CHARS)}\``;
}

export function endingText(ending: Ending): string {
  if (ending.type === "turn_completed") return STOPS[ending.reason];
  return ending.type === "turn_failed" ? `Failed: ${ending.message}` : "Cancelled.";
}

/** A call's command, or else its title with the files that the title does not name. */
export function callSubject(call: ToolCall): string {
  const isNamed = (path: string) => call.title.includes(path.split(/[\\/]/).at(-1)!);
  return commandOf(call) ?? [call.title, ...pathsOf(call).filter((path) => !isNamed(path))].join(" ");
}

/** Some agents call a command completed whatever its exit status. `subject` is already set as code. */
export function failureLine(subject: string, { ok, exit }: ToolOutcome): string | undefined {
  if (exit?.code) return `✗ ${subject} failed with exit status ${exit.code}`;
  return ok ? undefined : `✗ ${subject} failed`;
}

export function changesNote(changes: Changes): string {
  const hasDiff = "files" in changes && changes.files.length > 0;
  return `${changesText(changes, shortCode)}${hasDiff ? "\n`/agent diff` gives the diff." : ""}`;
}

export function skippedText(calls: number, characters: number): string {
  const parts = [
    calls > 0 && `${calls} tool ${calls === 1 ? "call" : "calls"}`,
    characters > 0 && `${characters} characters of the agent's text`,
  ];
  return `Skipped ${parts.filter(Boolean).join(" and ")}. The stored run has all of it.`;
}
