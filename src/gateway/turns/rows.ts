/** A session's stored messages, as `sessions.get` gives them, and how they fall into turns. */
import * as z from "zod";
import { lenient, listOf, maybeBoolean, maybeNumber, maybeString } from "../../common/lenient.ts";
import type { Ending } from "../../turn/events.ts";
import { toolResult } from "../tools/results.ts";
import { completedBy, failedWith, REFUSED } from "./signals.ts";

const block = z.discriminatedUnion("type", [
  z.object({ type: z.literal("text"), text: z.string() }),
  z.object({ type: z.literal("thinking"), thinking: z.string() }),
  z.object({ type: z.literal("toolCall"), id: z.string(), name: z.string(), arguments: z.unknown().optional() }),
]);

const content = z.preprocess(
  (value) => typeof value === "string" ? [{ type: "text", text: value }] : value,
  listOf(block),
);

const userRow = z.object({
  role: z.literal("user"),
  content,
  timestamp: maybeNumber,
  idempotencyKey: maybeString,
  provenance: lenient(z.object({ kind: z.string(), sourceTool: maybeString })),
});

const assistantRow = z.object({
  role: z.literal("assistant"),
  content,
  stopReason: maybeString,
  errorMessage: maybeString,
  openclawAbort: z.unknown().optional(),
  usage: lenient(z.object({
    input: z.uint32().catch(0),
    output: z.uint32().catch(0),
    cacheRead: z.uint32().catch(0),
    cacheWrite: z.uint32().catch(0),
    cost: lenient(z.object({ total: z.number() })),
  })),
});

const resultRow = z.object({
  role: z.literal("toolResult"),
  toolCallId: z.string(),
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

const row = z.discriminatedUnion("role", [userRow, assistantRow, resultRow, nestedRow]);

export const storedRows = listOf(row);

export type Row = z.infer<typeof row>;
export type UserRow = z.infer<typeof userRow>;
export type AssistantRow = z.infer<typeof assistantRow>;

export interface StoredTurn {
  /** The id of the run that the prompt began, where a client named one. */
  id: string;
  prompt?: UserRow;
  rows: Row[];
}

/** The gateway writes user rows of its own, to resume a run or to report a subagent. They begin no turn. */
function isPrompt(candidate: Row): candidate is UserRow {
  if (candidate.role !== "user") return false;
  const { kind, sourceTool = "" } = candidate.provenance ?? {};
  return kind !== "internal_system" && !sourceTool.startsWith("subagent_");
}

/** The run id for a second try at a turn, since the gateway runs no id twice. */
export const retryRunId = (turnId: string): string => `${turnId}~again`;

/** What a gateway with the acpx plugin answers to every prompt under an `acp:` key. */
export const refusesAcpKey = (words: string): boolean =>
  /^[\w ]+[[(]ACP_SESSION_INIT_FAILED[\])]: ACP metadata is missing/.test(words);

export function splitTurns(rows: readonly Row[]): StoredTurn[] {
  const turns: StoredTurn[] = [];
  for (const each of rows) {
    if (isPrompt(each)) {
      const id = each.idempotencyKey?.replace(/(~again)?:user$/, "") ?? `row ${each.timestamp ?? turns.length}`;
      if (each.idempotencyKey && turns.at(-1)?.id === id) turns.pop(); // A second try stands for the first.
      turns.push({ id, prompt: each, rows: [] });
      continue;
    }
    if (each.role === "assistant" && refusesAcpKey(textOfRow(each))) continue;
    if (turns.length === 0) turns.push({ id: "", rows: [] });
    turns.at(-1)?.rows.push(each);
  }
  return turns;
}

export function textOfRow({ content }: UserRow | AssistantRow): string {
  return content.flatMap((each) => each.type === "text" ? each.text : []).join("\n");
}

const isRefusal = (error = "") => /(finish_reason|stop reason): (content_filter|refusal|sensitive)/i.test(error);

/** How rows end, unless they stop in the middle of the model's work. */
export function endingOfRows(rows: readonly Row[]): Ending | undefined {
  const last = rows.at(-1);
  if (last?.role !== "assistant") return undefined;
  if (last.openclawAbort || last.stopReason === "aborted") return { type: "turn_cancelled", elsewhere: true };
  if (last.stopReason === "error") return isRefusal(last.errorMessage) ? REFUSED : failedWith(last.errorMessage);
  return last.content.some(({ type }) => type === "toolCall") ? undefined : completedBy(last.stopReason);
}
