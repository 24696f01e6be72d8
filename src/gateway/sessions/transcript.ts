/** Reads a session's stored rows from the gateway, as far back as the caller needs them. */
import * as z from "zod";
import type { Gateway } from "../gateway.ts";

const FIRST_PAGE_ROWS = 16;
const EVERY_ROW = 1_000_000;

const page = z.object({ messages: z.array(z.unknown()) });

/**
 * The latest rows in the form of `sessions.get`, oldest first, read back until `isEnough` or the start.
 * `lacksStart` says that there are older rows which the gateway cannot give.
 */
export async function readTranscript(
  gateway: Gateway,
  key: string,
  isEnough?: (rows: unknown[]) => boolean,
): Promise<{ rows: unknown[]; lacksStart: boolean }> {
  for (let limit = isEnough ? FIRST_PAGE_ROWS : EVERY_ROW;; limit *= 8) {
    const { messages: rows } = await gateway.call("sessions.get", { key, limit }, page);
    if (rows.length < limit || isEnough?.(rows)) return { rows, lacksStart: false };
  }
}
