/** Compares what the calls to a lent project did to its files with what the user and the model were told. No I/O. */
import type { Played, Sources } from "./compare.ts";
import { IN_DOUBT, type ShownTurn } from "./transcript.ts";
import type { LentCall } from "./turns.ts";

export type Report = "done" | "not done" | "in doubt";

/** `lines` are those of the project's files. Each call that takes effect adds its mark to them. */
export function flawInEffect({ mark, isAllowed }: LentCall, lines: readonly string[], report: Report) {
  const times = lines.filter((line) => line === mark).length;
  if (times > 1) return `"${mark}" took effect ${times} times.`;
  if (times === 1 && !isAllowed) return `"${mark}" took effect without leave.`;
  if (report === (times === 1 ? "not done" : "done")) return `"${mark}" took effect ${times} times, but is ${report}.`;
}

/** `result` is what the model read of a call, if anything. */
export function reportToModel(result: string | undefined): Report {
  if (result === undefined || IN_DOUBT.test(result)) return "in doubt";
  if (/^Changed |\(Command exited with code 0\)/.test(result)) return "done";
  return /did not allow this|is not connected to this run/.test(result) ? "not done" : "in doubt";
}

export function flawInLentCalls(
  shown: readonly ShownTurn[],
  played: readonly Played[],
  sources: Sources,
  lines: readonly string[],
): string | undefined {
  for (const each of played) {
    const { prompt, lent = [] } = each.turn;
    const calls = shown.find((turn) => turn.prompt === prompt)?.said.filter((line) => line.startsWith("project_"));
    for (const [index, call] of lent.entries()) {
      const line = calls?.[index];
      const flaw = flawInEffect(call, lines, reportToUser(call, line, each, sources));
      if (flaw) return `${flaw} It shows: ${line ?? "nothing"}`;
    }
  }
}

function reportToUser({ tool }: LentCall, line: string | undefined, played: Played, sources: Sources): Report {
  if (line?.startsWith(`${tool} gave`)) return "done";
  // A ledger ends where its bridge was killed.
  if (line === `${tool} is in doubt` || line === `${tool} is running` || sources === "ledger") return "in doubt";
  if (played.isWhole) return "not done";
  // Only the bridge that made a call just before a cancel can know of it.
  if (sources !== "both" || !played.answered) return "in doubt";
  // A cancel stops a command that has begun.
  return tool === "project_run" && line ? "in doubt" : "not done";
}
