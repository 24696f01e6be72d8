/**
 * Reads a session's stored rows from the gateway, as far back as the caller needs them.
 * `sessions.get` gives them as they were stored, but only the last 8 MiB. Older ones come from `chat.history`, which
 * leaves out most `details` of a tool's result, a provider's own error, and the rows that no chat would show.
 * @module
 */
import * as z from "zod";
import { listOf, maybeNumber } from "../../common/lenient.ts";
import type { Gateway } from "../gateway.ts";
import { unlessRefused } from "../link/refusals.ts";
import { type DisplayMessage, displayMessage, storedRowOf } from "./display_rows.ts";

const FIRST_PAGE_ROWS = 16;
const EVERY_ROW = 1_000_000;

/** The most that the gateway allows. It still replaces a message of over 128 KiB in a page with a placeholder. */
const LARGEST_PAGE = { limit: 1000, maxChars: 500_000 };
const LONGEST_MESSAGE_CHARS = 2_000_000;

const latestRows = z.object({ messages: z.array(z.unknown()) });
const numberedRow = z.object({ __openclaw: z.object({ seq: z.number() }) });
const historyPage = z.object({ messages: listOf(displayMessage), totalMessages: maybeNumber, nextOffset: maybeNumber });
const oneMessage = z.object({ message: displayMessage.optional().catch(undefined) });

/** What comes before the first row: nothing, rows that were not asked for, or rows that the gateway cannot give. */
export type Start = "read" | "unread" | "lost";

interface Transcript {
  rows: unknown[];
  start: Start;
}

export interface Need {
  isEnough(rows: unknown[]): boolean;
  /** How many rows are likely to be enough. `last` is the latest row's number, once a reply has shown it. */
  rowsWanted?(last?: number): number | undefined;
}

const seqOf = (row: unknown) => numberedRow.safeParse(row).data?.__openclaw.seq;

/** The latest rows in the form of `sessions.get`, oldest first, read back until they are enough or there are no more. */
export async function readTranscript(
  gateway: Gateway,
  key: string,
  { isEnough, rowsWanted }: Need,
): Promise<Transcript> {
  for (let limit = Math.min(Math.max(1, rowsWanted?.() ?? FIRST_PAGE_ROWS), EVERY_ROW);;) {
    const { messages: rows } = await gateway.call("sessions.get", { key, limit }, latestRows);
    // The first row's number is the only sign that the reply was cut.
    const [isShort, firstSeq = 1] = [rows.length < limit, seqOf(rows[0])];
    if (isShort && firstSeq <= 1) return { rows, start: "read" };
    if (isEnough(rows)) return { rows, start: "unread" };
    if (isShort) return await withOlderRows(gateway, key, rows, firstSeq, isEnough);
    const wanted = rowsWanted?.(seqOf(rows.at(-1))) ?? 0;
    limit = wanted > limit ? wanted + limit : limit * 8;
  }
}

async function withOlderRows(
  gateway: Gateway,
  sessionKey: string,
  latest: unknown[],
  firstSeq: number,
  isEnough: Need["isEnough"],
): Promise<Transcript> {
  const pages = [latest];
  const transcript = (start: Start) => ({ rows: pages.toReversed().flat(), start });
  // An offset counts back from the newest row, so a row that is stored meanwhile makes pages overlap.
  let [offset, oldestSeq] = [latest.length, firstSeq];
  let [count, countAsked] = [latest.length, latest.length];
  while (true) {
    // 2026.6.11 refuses an offset.
    const page = await unlessRefused(
      gateway.call("chat.history", { sessionKey, offset, ...LARGEST_PAGE }, historyPage),
    );
    if (page?.totalMessages === undefined) return transcript("lost");
    const { messages, totalMessages, nextOffset } = page;

    // A page may begin within a row's messages. The next page then has that row again, whole.
    const nextSeq = nextOffset === undefined ? 0 : totalMessages - nextOffset;
    const fresh = messages.filter(({ __openclaw: { seq } }) => seq > nextSeq && seq < oldestSeq);
    const rows = await storedRowsOf(gateway, sessionKey, fresh);
    pages.push(rows);
    if (nextOffset === undefined || nextOffset <= offset) return transcript(nextOffset === undefined ? "read" : "lost");
    [offset, oldestSeq] = [nextOffset, fresh[0]?.__openclaw.seq ?? oldestSeq];

    // `isEnough` reads every row, so asking only when they have doubled keeps the work linear.
    count += rows.length;
    if (count < 2 * countAsked) continue;
    countAsked = count;
    const soFar = transcript("unread");
    if (isEnough(soFar.rows)) return soFar;
  }
}

async function storedRowsOf(gateway: Gateway, sessionKey: string, messages: DisplayMessage[]): Promise<unknown[]> {
  const rows = [];
  for (const parts of Map.groupBy(messages, ({ __openclaw: { id, seq } }) => id ?? seq).values()) {
    rows.push(storedRowOf(await uncut(gateway, sessionKey, parts.at(-1)!), parts.slice(0, -1)));
  }
  return rows;
}

async function uncut(gateway: Gateway, sessionKey: string, message: DisplayMessage): Promise<DisplayMessage> {
  const { id: messageId, truncated } = message.__openclaw;
  if (!truncated || !messageId) return message;
  const params = { sessionKey, messageId, maxChars: LONGEST_MESSAGE_CHARS };
  return (await unlessRefused(gateway.call("chat.message.get", params, oneMessage)))?.message ?? message;
}
