/**
 * When a chat may be posted to. The gateway lets 20 calls a minute into a Telegram group, edits included, and queues
 * the rest where nothing can overtake or recall them. So posts wait here instead. No I/O, no clock.
 * @module
 */
import { placeOf } from "../places.ts";

export const WINDOW_MS = 60_000;

/** A post waits while its chat has had this many within the window. The rest of the 20 is for the gateway's own. */
const MOST_POSTS = { request: 18, reply: 16, result: 14, progress: 8, tidying: 8 };

/** Between a conversation's last post and its next progress, for each conversation of the chat that is posting. */
const PROGRESS_GAP_MS = 10_000;

export type Priority = keyof typeof MOST_POSTS;

export interface SentPost {
  conversation: string;
  at: number;
}

/** The topics of one group are one chat. */
function chatOf(conversation: string): string {
  const place = placeOf(conversation);
  return place ? `${place.channel}:${place.chat}` : conversation;
}

/** A time in the future means that the clock was set back, and must not hold up the chat until then. */
export const isInWindow = (at: number, now: number): boolean => at <= now && now - at < WINDOW_MS;

/** How long a post to `conversation` has to wait, given what was `sent` to any. */
export function budgetWaitMs(sent: readonly SentPost[], conversation: string, priority: Priority, now: number): number {
  const recent = sent.filter((post) => isInWindow(post.at, now) && chatOf(post.conversation) === chatOf(conversation))
    .sort((a, b) => a.at - b.at);
  const oldest = recent.at(-MOST_POSTS[priority]);
  const own = priority === "progress" ? recent.findLast((post) => post.conversation === conversation) : undefined;
  const gapMs = Math.min(WINDOW_MS, PROGRESS_GAP_MS * new Set(recent.map((post) => post.conversation)).size);
  return Math.max(now, oldest ? oldest.at + WINDOW_MS : now, own ? own.at + gapMs : now) - now;
}
