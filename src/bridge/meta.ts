/** The `_meta` fields that `openclaw acp` takes, under each of their names. A field of the wrong type is ignored. */
import * as z from "zod";
import { lenient, maybeBoolean } from "../common/lenient.ts";
import { OWN_SESSION } from "../turn/meta.ts";
import type { SessionChoice } from "./settings.ts";
import type { SessionRow } from "../gateway/sessions/row.ts";

const word = lenient(z.string().trim().min(1));

const sessionMeta = z.object({
  sessionKey: word,
  session: word,
  key: word,
  sessionLabel: word,
  label: word,
  resetSession: maybeBoolean,
  reset: maybeBoolean,
  requireExisting: maybeBoolean,
  requireExistingSession: maybeBoolean,
  prefixCwd: maybeBoolean,
  [OWN_SESSION]: maybeBoolean,
}).catch({});

export function sessionChoiceOf(meta: unknown, defaults: SessionChoice): SessionChoice {
  const given = sessionMeta.parse(meta);
  if (given[OWN_SESSION]) return { reset: false, requireExisting: false, prefixCwd: defaults.prefixCwd };
  const key = given.sessionKey ?? given.session ?? given.key;
  const label = given.sessionLabel ?? given.label;
  return {
    ...key || label ? { key, label } : { key: defaults.key, label: defaults.label },
    reset: given.resetSession ?? given.reset ?? defaults.reset,
    requireExisting: given.requireExisting ?? given.requireExistingSession ?? defaults.requireExisting,
    prefixCwd: given.prefixCwd ?? defaults.prefixCwd,
  };
}

export const promptMeta = z.object({
  thinking: word,
  thinkingLevel: word,
  deliver: maybeBoolean,
  timeoutMs: lenient(z.int().nonnegative()),
  prefixCwd: maybeBoolean,
}).catch({});

/** Where a session stands among the gateway's, in the `_meta` fields that `openclaw acp` uses. */
export function lineageOf(row: SessionRow): Record<string, unknown> {
  const { kind, channel, spawnedBy, spawnDepth, subagentRole, subagentControlScope, spawnedWorkspaceDir } = row;
  return {
    sessionKey: row.key,
    kind,
    channel,
    parentSessionId: row.parentSessionKey ?? spawnedBy,
    spawnedBy,
    spawnDepth,
    subagentRole,
    subagentControlScope,
    spawnedWorkspaceDir,
    spawnedCwd: row.spawnedCwd,
  };
}
