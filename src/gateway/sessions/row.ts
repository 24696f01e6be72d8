/** A session as the gateway describes it. */
import * as z from "zod";
import { lenient, listOf, maybeBoolean, maybeCount, maybeNumber, maybeString } from "../../common/lenient.ts";

export const thinkingLevels = lenient(listOf(z.object({ id: z.string(), label: maybeString })));

export const sessionRow = z.object({
  key: z.string(),
  sessionId: maybeString,
  createdAt: maybeNumber,
  label: maybeString,
  displayName: maybeString,
  subject: maybeString,
  derivedTitle: maybeString,
  updatedAt: maybeNumber,
  contextTokens: maybeCount,
  agentRuntime: lenient(z.object({ id: z.string() })),
  hasActiveSubagentRun: maybeBoolean,
  /** Only in a list. */
  hasActiveRun: maybeBoolean,
  pinned: maybeBoolean,

  /** Of its latest run. */
  status: maybeString,
  endedAt: maybeNumber,
  lastRunError: maybeString,
  subagentRunState: maybeString,

  kind: maybeString,
  channel: maybeString,
  parentSessionKey: maybeString,
  spawnedBy: maybeString,
  spawnDepth: maybeNumber,
  subagentRole: maybeString,
  subagentControlScope: maybeString,
  spawnedWorkspaceDir: maybeString,
  spawnedCwd: maybeString,

  model: maybeString,
  modelProvider: maybeString,
  thinkingLevels,
  thinkingDefault: maybeString,
  thinkingLevel: maybeString,
  permissionMode: maybeString,
  fastMode: lenient(z.union([z.boolean(), z.literal("auto")])),
  verboseLevel: maybeString,
  traceLevel: maybeString,
  reasoningLevel: maybeString,
  elevatedLevel: maybeString,
  responseUsage: maybeString,
});

export type SessionRow = z.infer<typeof sessionRow>;

/** A runtime other than OpenClaw's, such as Codex, brings tools of its own. */
export function foreignRuntimeOf({ agentRuntime }: Pick<SessionRow, "agentRuntime">): string | undefined {
  return agentRuntime && !["openclaw", "auto"].includes(agentRuntime.id) ? agentRuntime.id : undefined;
}

/** Fields of `sessions.patch`. They come back on the row under the same names, and `null` clears one. */
export type SessionPatch = Record<string, string | boolean | null>;

/** A row as it will read once `patch` is applied. */
export function patchedRow(row: SessionRow, patch: SessionPatch): SessionRow {
  const [, modelProvider, model] = String(patch.model ?? "").match(/^([^/]+)\/(.+)/) ?? [];
  return sessionRow.parse({ ...row, ...patch, ...model && { model, modelProvider } });
}

export const FORGOTTEN = "The gateway no longer has this thread, so the model knows nothing of it so far.";
