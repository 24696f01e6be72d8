import type { SessionRow } from "../../gateway/sessions/row.ts";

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
