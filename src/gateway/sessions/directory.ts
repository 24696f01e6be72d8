/** Finding, listing and removing the gateway's sessions. */
import * as z from "zod";
import type { Gateway } from "../gateway.ts";
import { listOf, maybeBoolean, maybeString } from "../link/frames.ts";
import { type SessionRow, sessionRow } from "./row.ts";

const described = z.object({ session: sessionRow.nullable() });
const resolved = z.object({ key: maybeString });
const listed = z.object({ sessions: listOf(sessionRow), hasMore: maybeBoolean });

const LIST_PAGE = 500;

export async function describeSession(gateway: Gateway, key: string): Promise<SessionRow | undefined> {
  return (await gateway.call("sessions.describe", { key }, described)).session ?? undefined;
}

export async function keyOfLabel(gateway: Gateway, label: string): Promise<string | undefined> {
  return (await gateway.call("sessions.resolve", { label, allowMissing: true }, resolved)).key;
}

export async function listSessions(gateway: Gateway): Promise<SessionRow[]> {
  const rows: SessionRow[] = [];
  for (let offset = 0;; offset += LIST_PAGE) {
    const page = await gateway.call("sessions.list", { limit: LIST_PAGE, offset, includeDerivedTitles: true }, listed);
    rows.push(...page.sessions);
    if (!page.hasMore || page.sessions.length === 0) return rows;
  }
}
