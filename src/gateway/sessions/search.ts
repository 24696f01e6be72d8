/** Finds the sessions that have some words in one of their messages. */
import * as z from "zod";
import { listOf, maybeBoolean, maybeNumber } from "../../common/lenient.ts";
import type { Gateway } from "../gateway.ts";
import { agentOfKey, canonicalKey } from "./keys.ts";

/** The gateway's limits for one call, which also takes only one agent's sessions. */
const MOST_KEYS = 200;
const MOST_HITS = 25;

const searched = z.object({
  results: listOf(z.object({ sessionKey: z.string() })),
  truncated: maybeBoolean,
  indexing: maybeBoolean,
  archivedTranscriptsExcluded: maybeNumber,
});

/**
 * The gateway's index takes all that stands between two spaces or marks for one word. In these scripts that is a whole
 * clause, or in Korean a word with its particles.
 */
const UNSPACED =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u;

export const eludesIndex = (query: string): boolean => UNSPACED.test(query);

export interface Matches {
  keys: Set<string>;
  /** The gateway has left out transcripts that it has archived, or has not indexed yet. */
  isPartial: boolean;
}

export async function searchSessions(gateway: Gateway, query: string, keys: readonly string[]): Promise<Matches> {
  const hello = await gateway.ready();
  const matches: Matches = { keys: new Set(), isPartial: false };

  /** A hit is a message, and one session may have them all. So the others are asked about again, without it. */
  async function searchAmong(agentId: string | undefined, sessionKeys: string[]): Promise<void> {
    const reply = await gateway.call("sessions.search", { query, agentId, sessionKeys, limit: MOST_HITS }, searched);
    for (const { sessionKey } of reply.results) matches.keys.add(canonicalKey(sessionKey, hello, agentId));
    const rest = reply.truncated ? sessionKeys.filter((key) => !matches.keys.has(key)) : [];
    const isStuck = rest.length === sessionKeys.length;
    if (isStuck || reply.indexing || reply.archivedTranscriptsExcluded) matches.isPartial = true;
    if (rest.length > 0 && !isStuck) await searchAmong(agentId, rest);
  }

  for (const [agentId, own] of Map.groupBy(keys, agentOfKey)) {
    for (let start = 0; start < own.length; start += MOST_KEYS) {
      await searchAmong(agentId, own.slice(start, start + MOST_KEYS));
    }
  }
  return matches;
}
