/** What a permission request is about, in the terms in which a person decides. */
import { diffLines } from "diff";
import * as z from "zod";
import { commandOf, pathsOf } from "../../client/call_subject.ts";
import { isReallyWithin } from "../../client/real_paths.ts";
import type { Diff, ToolCall } from "../../turn/events.ts";
import type { FileChange, RequestSummary } from "./records.ts";

/** Past this many changed lines a diff takes long to find, so all the text counts as replaced. */
const MOST_EDITS = 2_000;

const planInput = z.object({ plan: z.string() });

export function summaryOf(call: ToolCall): RequestSummary {
  const files = call.diffs?.map(changeOf) ?? pathsOf(call).map((path) => ({ path }));
  return {
    title: call.title,
    command: commandOf(call),
    files: files.length > 0 ? files : undefined,
    plan: planInput.safeParse(call.input).data?.plan,
  };
}

function changeOf({ path, oldText, newText }: Diff): FileChange {
  const linesIn = (text: string) => text.match(/\n|[^\n]$/g)?.length ?? 0;
  const parts = diffLines(oldText ?? "", newText, { maxEditLength: MOST_EDITS });
  if (!parts) return { path, added: linesIn(newText), removed: linesIn(oldText ?? "") };
  const total = (side: "added" | "removed") => parts.reduce((sum, part) => sum + (part[side] ? part.count : 0), 0);
  return { path, added: total("added"), removed: total("removed") };
}

const FILE_CALLS: Record<string, string> = {
  read: "reads",
  search: "searches",
  edit: "edits",
  delete: "deletions",
  move: "moves",
};

/** The calls that an "always" for this one covers, as a plural that a person can read. */
export function kindOf(call: ToolCall, folder: string): string {
  if (call.kind === "execute") return "commands";
  const [calls, paths] = [FILE_CALLS[call.kind], pathsOf(call)];
  if (!calls || paths.length === 0) return `calls of ${call.name}`;
  return `${calls} ${paths.every((path) => isReallyWithin(folder, path)) ? "in" : "outside"} the working folder`;
}
