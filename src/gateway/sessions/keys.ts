/** Session keys: `agent:<agent id>:<rest>`, in lower case. */
import type { Dialect } from "../dialect.ts";
import type { Hello } from "../link/handshake.ts";

export const defaultAgentOf = (hello: Hello | undefined): string =>
  hello?.snapshot?.sessionDefaults?.defaultAgentId ?? "main";

export function canonicalKey(key: string, agentId: string): string {
  const lower = key.trim().toLowerCase();
  return lower.startsWith("agent:") || lower === "global" ? lower : `agent:${agentId}:${lower}`;
}

export function agentOfKey(key: string): string | undefined {
  return key.match(/^agent:([^:]+):/)?.[1];
}

/** Gateway 2026.6.11 lets only an `acp:` session have a folder of its own. Later ones treat that prefix as special. */
export function keyForThread(threadId: string, agentId: string, dialect: Dialect): string {
  return canonicalKey(`${dialect.createsSessions ? "acp-bridge" : "acp"}:${threadId}`, agentId);
}

/** Every key that a thread with this id may have been given, by claw-acp or by `openclaw acp`. */
export function possibleKeys(threadId: string, agentIds: readonly string[]): string[] {
  return agentIds.flatMap((agentId) =>
    ["acp-bridge", "acp"].map((kind) => canonicalKey(`${kind}:${threadId}`, agentId))
  );
}

export function threadIdOfKey(key: string): string | undefined {
  return key.match(/^agent:[^:]+:acp(?:-bridge)?:([0-9a-f-]{36})$/)?.[1];
}
