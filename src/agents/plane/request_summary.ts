/** What a permission request is about, in the terms in which a person decides. */
import { diffLines } from "diff";
import { relative } from "node:path";
import * as z from "zod";
import { commandOf, pathsOf } from "../../client/call_subject.ts";
import { isReallyWithin } from "../../client/real_paths.ts";
import { hunksOf, MOST_EDITS } from "../../common/hunks.ts";
import { linesIn } from "../../common/lines.ts";
import { pathWithin } from "../../common/paths.ts";
import type { Diff, ToolCall } from "../../turn/events.ts";
import { shortened } from "../../turn/text.ts";
import type { FileChange, RequestDetails, RequestSummary } from "./records.ts";

export const LONGEST_REQUEST_DIFF_CHARS = 1_000_000;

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
  const parts = diffLines(oldText ?? "", newText, { maxEditLength: MOST_EDITS });
  if (!parts) return { path, added: linesIn(newText).length, removed: linesIn(oldText ?? "").length };
  const total = (side: "added" | "removed") => parts.reduce((sum, part) => sum + (part[side] ? part.count : 0), 0);
  return { path, added: total("added"), removed: total("removed") };
}

/** Each text is masked first, since a diff's marks or the cut could split a secret. */
export function diffOf(
  { diffs }: ToolCall,
  folder: string,
  mask: (text: string) => string,
): Pick<RequestDetails, "diff" | "isCut"> {
  if (!diffs?.length) return {};
  const whole = diffs.flatMap(({ path, oldText, newText }) => {
    const within = pathWithin(folder, path);
    const name = mask(within ? relative(folder, within) : path);
    const heading = [`--- ${typeof oldText === "string" ? name : "/dev/null"}`, `+++ ${name}`];
    return heading.concat(hunkLines(mask(oldText ?? ""), mask(newText)));
  }).join("\n");
  const diff = shortened(whole, LONGEST_REQUEST_DIFF_CHARS);
  return diff === whole ? { diff } : { diff, isCut: true };
}

/** An agent may give only the part of a file that it replaces, so the hunks have no line numbers. */
function hunkLines(before: string, after: string): string[] {
  return hunksOf(before, after).flatMap(({ lines }) => ["@@", ...lines]);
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
