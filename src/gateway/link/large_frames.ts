/**
 * How long a call may keep the line busy with no sign of life. No socket tells how far a frame has gone up, and Deno's
 * own tells only of whole frames that come down. So a large one is given the time that a slow line needs.
 * @module
 */

const SLOW_LINE_CHARS_PER_MS = 50;
const LARGE_FRAME_CHARS = 100_000;
const LARGEST_REPLY_CHARS = 8 * 2 ** 20;
/** A session's row, or a message without its content. */
const BARE_ROW_CHARS = 3_000;
const LARGE_CONTENT_CHARS = 64_000;

const CONTENT_METHODS = ["sessions.get", "chat.history", "chat.message.get", "artifacts.download"];

/** A smaller frame passes before anyone would miss a sign of life. */
export const isLarge = (chars: number): boolean => chars >= LARGE_FRAME_CHARS;

export const slowLineMs = (chars: number): number => isLarge(chars) ? chars / SLOW_LINE_CHARS_PER_MS : 0;

/** How large a reply may well be. With `expectsHugeRows`, a single message may fill it. */
export function replyChars(method: string, params: unknown, expectsHugeRows: boolean): number {
  const hasContent = CONTENT_METHODS.includes(method);
  if (!hasContent && method !== "sessions.list") return 0;
  const { limit = Infinity, maxChars = Infinity } = params as { limit?: number; maxChars?: number };
  const contentChars = hasContent ? Math.min(maxChars, expectsHugeRows ? Infinity : LARGE_CONTENT_CHARS) : 0;
  return Math.min(limit * (BARE_ROW_CHARS + contentChars), LARGEST_REPLY_CHARS);
}
