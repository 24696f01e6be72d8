/** Session keys: `agent:<agent id>:<rest>`, in lower case. */
import { LOCAL_MARK } from "../../plugin/protocol.ts";
import { dialectOf, hasScope } from "../dialect.ts";
import type { Hello } from "../link/handshake.ts";

/** Under `session.scope: "global"`, the gateway reports every agent's main session by this one key. */
const GLOBAL = "global";

const defaultsOf = (hello: Hello | undefined) => hello?.snapshot?.sessionDefaults;

export const defaultAgentOf = (hello: Hello | undefined): string => defaultsOf(hello)?.defaultAgentId ?? "main";
export const hasGlobalScope = (hello: Hello | undefined): boolean => defaultsOf(hello)?.scope === GLOBAL;

export function mainKeyOf(hello: Hello | undefined, agentId: string): string {
  return `agent:${agentId}:${defaultsOf(hello)?.mainKey ?? "main"}`;
}

/** The one spelling of a key that names its agent, and so works in every call. */
export function canonicalKey(key: string, hello: Hello | undefined, agentId = defaultAgentOf(hello)): string {
  const lower = key.trim().toLowerCase();
  if (lower === GLOBAL) return hasGlobalScope(hello) ? mainKeyOf(hello, agentId) : lower;
  const full = lower.startsWith("agent:") ? lower : `agent:${agentId}:${lower}`;
  return /^agent:[^:]+:main$/.test(full) ? mainKeyOf(hello, agentOfKey(full)!) : full;
}

/** A canonical key as the gateway's events spell it. */
export function keyInEvents(key: string, hello: Hello | undefined): string {
  return hasGlobalScope(hello) && isMainKey(key, hello) ? GLOBAL : key;
}

export function agentOfKey(key: string): string | undefined {
  return key.match(/^agent:([^:]+):/)?.[1];
}

function isMainKey(key: string, hello: Hello | undefined): boolean {
  return key === GLOBAL || key === mainKeyOf(hello, agentOfKey(key) ?? "");
}

/** The chat that a key names. `part` is a topic or thread within it. */
export function chatOfKey(key: string): { channel?: string; kind: string; id: string; part?: string } | undefined {
  const [, channel, kind, rest] = key.match(/^agent:[^:]+:(?:([^:]+):(?:.+:)??)??(direct|dm|group|channel):(.+)/) ?? [];
  if (!kind || !rest) return undefined;
  const [, id = rest, part] = rest.match(/^(.+?):((?:topic|thread):.+)/) ?? [];
  return { channel, kind, id, part: part?.replace(":", " ") };
}

/** Whether messages from the gateway's chat channels land in this session. */
export function isChatKey(key: string, hello: Hello): boolean {
  return isMainKey(key, hello) || chatOfKey(key) !== undefined;
}

/** The gateway treats these as sessions of its own ACP runtime, in more ways than one. */
export const isAcpKey = (key: string): boolean => /^agent:[^:]+:acp:/.test(key);

export const isSubagentKey = (key: string): boolean => /^agent:[^:]+:subagent:/.test(key);

export const withoutAcpPrefix = (key: string): string => key.replace(/^(agent:[^:]+:acp):/, "$1-bridge:");

/** After a restart the gateway takes up the runs of every other session. */
export const resumesRuns = (key: string): boolean => !/^agent:[^:]+:(acp|subagent|cron):/.test(key);

/** An `acp:` key is used only where nothing else can be given a folder. */
export function keyForThread(threadId: string, agentId: string, hello: Hello, isLocal = false): string {
  if (isLocal) return `agent:${agentId}:acp-bridge:${LOCAL_MARK}${threadId}`;
  const needsAcp = !dialectOf(hello).createsWithFolder && hasScope(hello, "operator.admin");
  return `agent:${agentId}:${needsAcp ? "acp" : "acp-bridge"}:${threadId}`;
}

/** Every key that a thread with this id may have been given, by claw-acp or by `openclaw acp`. */
export function possibleKeys(threadId: string, agentIds: readonly string[]): string[] {
  const id = threadId.trim().toLowerCase();
  return agentIds.flatMap((agentId) =>
    ["acp-bridge:", `acp-bridge:${LOCAL_MARK}`, "acp:"].map((kind) => `agent:${agentId}:${kind}${id}`)
  );
}

export function threadIdOfKey(key: string): string | undefined {
  return key.match(/^agent:[^:]+:acp(?:-bridge)?:(?:local-)?([0-9a-f-]{36})$/)?.[1];
}
