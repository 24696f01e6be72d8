/** A session's stored messages, as `sessions.get` gives them, and what each one is. */
import * as z from "zod";
import { lenient, listOf, maybeBoolean, maybeNumber, maybeString } from "../../common/lenient.ts";
import type { Ending, SentFile } from "../../turn/events.ts";
import { attachments, sentFiles } from "../files/references.ts";
import { SILENT_PROVIDER } from "../sessions/silent_provider.ts";
import { SPAWN_TOOL, subagentOf, type SubagentRef, toolResult } from "../tools/results.ts";
import { completedBy, failedWith, REFUSED } from "./endings.ts";
import { mediaPaths } from "./visible_text.ts";

const block = z.discriminatedUnion("type", [
  z.object({ type: z.literal("text"), text: z.string() }),
  z.object({ type: z.literal("thinking"), thinking: z.string() }),
  z.object({ type: z.literal("toolCall"), id: z.string(), name: z.string(), arguments: z.unknown().optional() }),
]);

const content = z.preprocess(
  (value) => typeof value === "string" ? [{ type: "text", text: value }] : value,
  listOf(block),
);

/** What the gateway notes beside a message. */
const notes = lenient(
  z.object({
    id: maybeString,
    runId: maybeString,
    steerTargetRunId: maybeString,
    /** When it was stored. A chat's message has its app's `timestamp`: when it was sent, in whole seconds. */
    recordTimestampMs: maybeNumber,
    senderName: maybeString,
    senderId: maybeString,
    /** What was attached to a prompt. */
    media: listOf(z.object({ fileName: maybeString, contentType: maybeString })).optional(),
    transport: lenient(z.object({ channel: maybeString, clients: listOf(z.object({ displayName: maybeString })) })),
  }),
);

export const userRow = z.object({
  role: z.literal("user"),
  content,
  timestamp: maybeNumber,
  idempotencyKey: maybeString,
  provenance: lenient(z.object({ kind: z.string(), sourceTool: maybeString, sourcePromptPrefix: maybeString })),
  __openclaw: notes,
});

const assistantRow = z.object({
  role: z.literal("assistant"),
  content,
  timestamp: maybeNumber,
  idempotencyKey: maybeString,
  provider: maybeString,
  model: maybeString,
  stopReason: maybeString,
  errorMessage: maybeString,
  openclawAbort: z.unknown().optional(),
  openclawAutomation: z.unknown().optional(),
  openclawDelivery: lenient(z.object({ mediaUrls: z.array(z.string()) })),
  openclawDisplayContent: lenient(attachments),
  usage: lenient(z.object({
    input: z.uint32().catch(0),
    output: z.uint32().catch(0),
    cacheRead: z.uint32().catch(0),
    cacheWrite: z.uint32().catch(0),
    // A price below zero stands for one that is not known.
    cost: lenient(z.object({ total: z.number().nonnegative() })),
  })),
  __openclaw: notes,
});

const resultRow = z.object({
  role: z.literal("toolResult"),
  toolCallId: z.string(),
  toolName: maybeString,
  isError: maybeBoolean,
  content: z.unknown().optional(),
  details: z.unknown().optional(),
});

/** A call made through another call. */
const nestedRow = z.object({
  role: z.literal("custom"),
  details: z.object({
    parentToolCallId: z.string(),
    toolCallId: z.string(),
    toolName: z.string(),
    input: z.unknown().optional(),
    result: toolResult,
    isError: maybeBoolean,
  }),
});

/** Marks the place of a compaction or a reset. */
const systemRow = z.object({
  role: z.literal("system"),
  timestamp: maybeNumber,
  __openclaw: z.object({ id: z.string(), kind: z.enum(["compaction", "reset"]) }),
});

const row = z.discriminatedUnion("role", [userRow, assistantRow, resultRow, nestedRow, systemRow]);

/** A run failed before it reached the model. That reads as an answer which has only an error. */
const failureRow = z.object({
  customType: z.literal("run-failed-before-reply"),
  timestamp: maybeNumber,
  details: z.object({ runId: z.string(), error: z.string() }),
}).transform(({ timestamp, details: { runId, error } }): AssistantRow => (
  { role: "assistant", content: [], timestamp, stopReason: "error", errorMessage: error, failedRunId: runId }
));

const anyRow = z.union([row, failureRow]);
const place = z.object({ __openclaw: z.object({ id: maybeString, seq: maybeNumber }) });

export const storedRows = listOf(anyRow);

/** `seq` counts a session's rows from 1. */
export interface NumberedRow {
  id?: string;
  seq?: number;
  row: Row;
  /** It was only announced, and so is shaped for display: its text may be cut, and rows before it may be missing. */
  isAbridged?: boolean;
}

export function numberedRows(rows: readonly unknown[]): NumberedRow[] {
  return rows.flatMap((each) => {
    const row = anyRow.safeParse(each).data;
    return row ? { ...place.safeParse(each).data?.__openclaw, row } : [];
  });
}

export type UserRow = z.infer<typeof userRow>;
export type AssistantRow = z.infer<typeof assistantRow> & { failedRunId?: string };
export type Row = Exclude<z.infer<typeof row>, { role: "assistant" }> | AssistantRow;

/**
 * What began a turn. `wake` is a heartbeat or the like, which may have nothing to say. `post` is a row that answers
 * no stored prompt, and that may land in the midst of another turn.
 */
export type Trigger = "prompt" | "job" | "wake" | "report" | "post";

export const OMITTED = "[chat.history omitted: message too large]";

/** Gateway 2026.6.11 takes `fc-` and ten characters for an API key, and masks them in the id that it stores. */
export const unmaskable = (uuid: string): string => uuid.replaceAll("fc-", "fd-");

/** The run id for a second try at a turn, since the gateway runs no id twice. */
export const retryRunId = (turnId: string): string => `${turnId}~again`;

/** What a gateway with the acpx plugin answers to every prompt under an `acp:` key. */
export const refusesAcpKey = (words: string): boolean =>
  /^[\w ]+[[(]ACP_SESSION_INIT_FAILED[\])]: ACP metadata is missing/.test(words);

/** The parent answers a subagent's outcome in a run whose id names the subagent's. */
export const isReportRun = (runId: string | undefined): boolean => runId?.startsWith("announce:") ?? false;

export function promptIdOf({ idempotencyKey, timestamp, __openclaw }: UserRow): string {
  return idempotencyKey?.replace(/(~again)?:user$/, "") ?? `row ${timestamp ?? __openclaw?.id}`;
}

/** It tells the parent of a subagent's outcome. Gateway 2026.6.11 gives such a row neither a key nor a provenance. */
export function isReport(row: UserRow): boolean {
  if (row.provenance) return row.provenance.sourceTool?.startsWith("subagent_") ?? false;
  return !row.idempotencyKey && textOfRow(row).startsWith("<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>");
}

/** The sources of the gateway's own prompts that take up the turn before them, and those that never do. */
const RESUMES = /^(restart|main_session_restart_recovery|tool_handoff)$/;
const WAKES = /^(heartbeat|exec|cron|cron_failure_repair|node|task|hook|session|device|plugin)$/;

/** Undefined for a row of the gateway's own that goes on with the turn `before` it, as after a restart. */
export function triggerOf(row: UserRow, before: readonly Row[] = []): Trigger | undefined {
  const { kind, sourceTool = "" } = row.provenance ?? {};
  if (isReport(row)) return "report";
  if (kind !== "internal_system") {
    return /^\[cron:[\w-]+ /.test(textOfRow(row)) && !row.idempotencyKey ? "job" : "prompt";
  }
  if (row.provenance?.sourcePromptPrefix) return "job";
  if (RESUMES.test(sourceTool)) return undefined;
  return WAKES.test(sourceTool) || textOfRow(row).startsWith("[OpenClaw ") || endingOfRows(before) ? "wake" : undefined;
}

/** A prompt that joined a running turn. */
export function isSteer(row: Row): row is UserRow {
  return row.role === "user" && row.__openclaw?.steerTargetRunId !== undefined && triggerOf(row) === "prompt";
}

export function isPost(
  { openclawAutomation, model, idempotencyKey, openclawAbort, __openclaw }: AssistantRow,
): boolean {
  const belongsToRun = idempotencyKey || openclawAbort || __openclaw?.runId;
  return openclawAutomation !== undefined || (model === "gateway-injected" && !belongsToRun);
}

export function subagentsIn(rows: readonly Row[]): SubagentRef[] {
  return rows.flatMap((row) => {
    if (row.role === "custom") return subagentOf(row.details.toolName, row.details.result) ?? [];
    return row.role === "toolResult" && row.toolName === SPAWN_TOOL && subagentOf(SPAWN_TOOL, toolResult.parse(row)) ||
      [];
  });
}

/** Gateway 2026.6.11 gives this in place of a row over 256 KiB, without the id of its prompt. */
export function isOmitted(row: Row | undefined): boolean {
  return (row?.role === "user" || row?.role === "assistant") && textOfRow(row) === OMITTED;
}

export const timeOfRow = (row: Row | undefined): number | undefined =>
  row && "timestamp" in row ? row.timestamp : undefined;

export function textOfRow({ content }: UserRow | AssistantRow): string {
  return content.flatMap((each) => each.type === "text" ? each.text : []).join("\n");
}

export function filesOfRow(row: AssistantRow, step: number): SentFile[] {
  return sentFiles(step, row.openclawDelivery?.mediaUrls ?? mediaPaths(textOfRow(row)), row.openclawDisplayContent);
}

const isRefusal = (error = "") => /(finish_reason|stop reason): (content_filter|refusal|sensitive)/i.test(error);

/** How rows end, unless they stop in the middle of the model's work. */
export function endingOfRows(rows: readonly Row[]): Ending | undefined {
  const last = rows.findLast(({ role }) => role !== "system");
  if (last?.role !== "assistant") return undefined;
  // That run was meant to fail: a coding agent took the prompt.
  if (last.provider === SILENT_PROVIDER) return completedBy("stop");
  if (last.openclawAbort || last.stopReason === "aborted") return { type: "turn_cancelled" };
  if (last.stopReason === "error") return isRefusal(last.errorMessage) ? REFUSED : failedWith(last.errorMessage);
  return last.content.some(({ type }) => type === "toolCall") ? undefined : completedBy(last.stopReason);
}
