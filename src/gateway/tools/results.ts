/** Reads what one of the gateway's tools returned. */
import * as z from "zod";
import { lenient, listOf, maybeBoolean, maybeNumber, maybeString } from "../../common/lenient.ts";
import type { ToolCall, ToolImage, ToolOutcome } from "../../turn/events.ts";
import { hunksOfUnifiedDiff } from "./patches.ts";

const block = z.discriminatedUnion("type", [
  z.object({ type: z.literal("text"), text: z.string() }),
  z.object({
    type: z.literal("image"),
    mimeType: z.string(),
    data: lenient(z.string().min(1)),
    artifactId: maybeString,
  }),
]);

export const toolResult = z.object({
  content: listOf(block),
  details: lenient(z.object({
    status: maybeString,
    error: maybeString,
    exitCode: maybeNumber,
    exitSignal: maybeString,
    patch: maybeString,
    created: maybeBoolean,
    childSessionKey: maybeString,
    runId: maybeString,
    expectsCompletionMessage: maybeBoolean,
  })),
}).catch({ content: [] });

export type ToolResult = z.infer<typeof toolResult>;

export const SPAWN_TOOL = "sessions_spawn";

/** A subagent goes on after the call that spawned it has returned. */
export interface SubagentRef {
  sessionKey: string;
  runId: string;
  /** Its parent is not to be told of its outcome. */
  isQuiet?: true;
}

export function textOfResult({ content }: ToolResult): string {
  return content.flatMap((each) => each.type === "text" ? each.text : []).join("\n");
}

/** An event only says that there is one. A row has its bytes, or an id to get them by. */
export function imagesOf({ content }: ToolResult): ToolImage[] {
  return content.filter((each) => each.type === "image").map(({ mimeType, data, artifactId }) => (
    { mimeType, ...data ? { data } : artifactId && { artifactId } }
  ));
}

export function subagentOf(toolName: string, { details }: ToolResult): SubagentRef | undefined {
  if (toolName !== SPAWN_TOOL || details?.status !== "accepted") return undefined;
  const { childSessionKey: sessionKey, runId, expectsCompletionMessage } = details;
  return sessionKey && runId
    ? { sessionKey, runId, ...expectsCompletionMessage === false && { isQuiet: true } }
    : undefined;
}

export function outcomeOf(call: ToolCall, result: ToolResult, isError: boolean): ToolOutcome {
  const { status, error, exitCode, exitSignal } = result.details ?? {};
  // Gateway 2026.9.6 leaves `isError` false when a command exits non-zero.
  const ok = !isError && !exitCode && !exitSignal && status !== "error" && status !== "failed";
  const text = (!ok && error) || textOfResult(result);
  if (call.command) {
    const output = text.replace(/^\(no output\)|(?<!\n)\n*\(Command exited with code \d+\)$/g, "");
    const exited = exitCode !== undefined || exitSignal !== undefined;
    return { ok, output, exit: exited ? { code: exitCode ?? null, signal: exitSignal ?? null } : undefined };
  }
  const images = imagesOf(result);
  return { ok, output: text, ...images.length > 0 && { images }, ...ok && changeOf(call, result) };
}

/** What a file tool did. Its patch has real context and line numbers, so it is preferred to the call's arguments. */
function changeOf(call: ToolCall, { details }: ToolResult): Pick<ToolOutcome, "diffs" | "locations"> {
  const path = (call.locations ?? call.diffs)?.[0]?.path;
  if (!path || !call.diffs) return {};
  const at = (lines: (number | undefined)[]) =>
    call.onGateway ? {} : { locations: lines.map((line) => ({ path, line })) };
  if (details?.created) return { diffs: call.diffs.map((diff) => ({ ...diff, oldText: null })), ...at([1]) };
  const hunks = hunksOfUnifiedDiff(details?.patch ?? "");
  if (hunks.length === 0) return { diffs: call.diffs };
  return {
    diffs: hunks.map(({ oldText, newText }) => ({ path, oldText, newText })),
    ...at(hunks.map(({ line }) => line)),
  };
}
