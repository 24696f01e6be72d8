/** Finding and listing the gateway's sessions. */
import * as z from "zod";
import { lenient, listOf, maybeBoolean, maybeString } from "../../lenient.ts";
import type { Gateway } from "../gateway.ts";
import { type SessionRow, sessionRow } from "./row.ts";

/** A time that no date can show counts as none. */
const datedRow = sessionRow.extend({ updatedAt: lenient(z.number().min(0).max(Date.UTC(9999, 0))) });

const described = z.object({ session: datedRow.nullable() });
const resolved = z.object({ key: maybeString });
const listed = z.object({ sessions: listOf(datedRow), hasMore: maybeBoolean });

const LIST_PAGE = 500;

export async function describeSession(gateway: Gateway, key: string): Promise<SessionRow | undefined> {
  return (await gateway.call("sessions.describe", { key }, described)).session ?? undefined;
}

export async function keyOfLabel(gateway: Gateway, label: string): Promise<string | undefined> {
  return (await gateway.call("sessions.resolve", { label, allowMissing: true }, resolved)).key;
}

export async function listSessions(gateway: Gateway): Promise<SessionRow[]> {
  // A session that changes between two pages moves the others along, and one of them comes twice.
  const rows = new Map<string, SessionRow>();
  for (let offset = 0;; offset += LIST_PAGE) {
    const page = await gateway.call("sessions.list", { limit: LIST_PAGE, offset, includeDerivedTitles: true }, listed);
    for (const row of page.sessions) rows.set(row.key, row);
    if (!page.hasMore || page.sessions.length === 0) return [...rows.values()];
  }
}
