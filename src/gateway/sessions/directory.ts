/** Finding and listing the gateway's sessions. Every key that comes out is canonical. */
import * as z from "zod";
import { lenient, listOf, maybeBoolean, maybeNumber, maybeString } from "../../common/lenient.ts";
import type { Gateway } from "../gateway.ts";
import { agentOfKey, canonicalKey, hasGlobalScope, mainKeyOf } from "./keys.ts";
import { type SessionRow, sessionRow } from "./row.ts";

/** A time that no date can show counts as none. */
const datedRow = sessionRow.extend({ updatedAt: lenient(z.number().min(0).max(Date.UTC(9999, 0))) });

const listedRow = datedRow.extend({ lastMessagePreview: maybeString });

export type ListedRow = z.infer<typeof listedRow>;

const described = z.object({ session: datedRow.nullable() });
const resolved = z.object({ key: maybeString, agentId: maybeString });
const listed = z.object({ sessions: listOf(listedRow), hasMore: maybeBoolean, totalCount: maybeNumber });

const WITH_TITLES = { includeDerivedTitles: true, includeLastMessage: true };
const LIST_PAGE = 500;
const LATEST_SESSIONS = 5;

export async function describeSession(gateway: Gateway, key: string): Promise<SessionRow | undefined> {
  const hello = await gateway.ready();
  const { session } = await gateway.call("sessions.describe", { key }, described);
  return session ? { ...session, key: canonicalKey(session.key, hello, agentOfKey(key)) } : undefined;
}

/** Asks for the `sessions.changed` and `session.message` events of every session, on the current connection. */
export async function subscribeToSessions(gateway: Gateway): Promise<void> {
  await gateway.call("sessions.subscribe", {});
}

export async function keyOfLabel(gateway: Gateway, label: string): Promise<string | undefined> {
  const hello = await gateway.ready();
  const params = { label, allowMissing: true, includeGlobal: hasGlobalScope(hello) || undefined };
  const { key, agentId } = await gateway.call("sessions.resolve", params, resolved);
  return key && canonicalKey(key, hello, agentId);
}

/** The sessions of its subagents that are at work, or have been `since` then. */
export async function spawnedKeys(gateway: Gateway, key: string, since: number): Promise<string[]> {
  const rows = await readPages(gateway, { spawnedBy: key });
  return rows.filter(({ updatedAt = since, hasActiveRun }) => hasActiveRun || updatedAt >= since).map((row) => row.key);
}

/** With `newest`, it may leave out all but so many of the latest. */
export async function listSessions(
  gateway: Gateway,
  agentIds: readonly string[] = [],
  { withTitles = true, newest = Infinity } = {},
): Promise<ListedRow[]> {
  const hello = await gateway.ready();
  // Under global scope the list has the main session of one agent at most.
  const mainKeys = hasGlobalScope(hello) ? agentIds.map((agentId) => mainKeyOf(hello, agentId)) : [];
  const [mains, rows] = await Promise.all([
    Promise.all(mainKeys.map((key) => describeSession(gateway, key))),
    readPages(gateway, withTitles ? WITH_TITLES : {}, newest),
  ]);
  // A session that changes between two pages moves the others along, and one of them comes twice.
  return [...new Map([...mains, ...rows].flatMap((row) => row ? [[row.key, row]] : [])).values()];
}

async function readPages(gateway: Gateway, params: object, newest = Infinity): Promise<ListedRow[]> {
  const rows = [];
  const limit = Math.min(newest, LIST_PAGE);
  for (let offset = 0;; offset += limit) {
    const page = await gateway.call("sessions.list", { limit, offset, ...params }, listed);
    rows.push(...page.sessions);
    // Pinned sessions come first, however old they are.
    const hasEnough = rows.filter(({ pinned }) => !pinned).length >= newest;
    if (!page.hasMore || page.sessions.length === 0 || hasEnough) return rows;
  }
}

/**
 * An earlier list brought up to date, or undefined where the few latest sessions do not account for all that has changed.
 * Whatever changes a session moves it to the top, and a deletion shows in their number.
 */
export async function relistSessions(
  gateway: Gateway,
  earlier: readonly ListedRow[],
): Promise<ListedRow[] | undefined> {
  const params = { limit: LATEST_SESSIONS, ...WITH_TITLES };
  const { sessions, totalCount } = await gateway.call("sessions.list", params, listed);
  const others = earlier.filter(({ key }) => !sessions.some((row) => row.key === key));
  const last = sessions.at(-1);
  const reachesUnchanged = earlier.some(({ key, updatedAt }) => key === last?.key && updatedAt === last.updatedAt) &&
    others.every(({ updatedAt = 0, hasActiveRun }) => updatedAt <= (last?.updatedAt ?? 0) && !hasActiveRun) &&
    !last?.pinned;
  return reachesUnchanged && sessions.length + others.length === totalCount ? [...sessions, ...others] : undefined;
}
