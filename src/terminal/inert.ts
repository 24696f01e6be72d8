/** Writing to a terminal, or to a pipe that may end in one. */
import { lastStates } from "../turn/text.ts";

// deno-lint-ignore no-control-regex -- Finding control characters is the point.
const ESCAPE_SEQUENCES = /\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)/g;
const CONTROLS = /[^\P{Cc}\n\t]/gu;

/**
 * Text from a model, a tool or a file, with nothing left that a terminal would obey.
 * A sequence that is split between two pieces loses its escape character, which leaves it harmless.
 */
export function inert(text: string): string {
  return text.replace(ESCAPE_SEQUENCES, "").replace(CONTROLS, "");
}

/** A program's output as its own terminal would have been left showing it, line by line. */
export function outputLines(output: string): string[] {
  const text = inert(lastStates(output.replace(ESCAPE_SEQUENCES, ""))).trimEnd();
  return text ? text.split("\n") : [];
}

export const oneLine = (text: string): string => inert(text).replace(/\s+/g, " ").trim();

/** JSON escapes the C0 controls itself, but a terminal obeys the C1 ones too. */
export function inertJson(value: unknown, indent?: number): string {
  return JSON.stringify(value, null, indent).replace(/[\x7f-\x9f]/g, (c) => `\\u00${c.charCodeAt(0).toString(16)}`);
}

/** For what a user is asked to approve: a character that hides or reorders text is shown, not dropped. */
export function spelledOut(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]|\p{Cf}/gu, (hidden) => `\\u{${hidden.codePointAt(0)!.toString(16)}}`);
}
