/** What a conversation has yet to be told. No I/O, no clock. */
import type { Button } from "../../../gateway/channels.ts";
import { lineCount } from "../../../gateway/posts/blocks.ts";
import { fits, piecesOf, type Room } from "../../../gateway/posts/limits.ts";
import type { PostedFile } from "../../changes/changes.ts";
import type { Priority } from "./budget.ts";

/** Longer text goes as a file. It is about what one Telegram message holds. */
export const LONGEST_INLINE_CHARS = 4_000;
/** So does text with more lines than this many messages hold. */
const MOST_INLINE_POSTS = 4;

export function isLong(text: string, room: Room): boolean {
  return text.length > LONGEST_INLINE_CHARS || lineCount(text) > MOST_INLINE_POSTS * room.lines;
}

const PRIORITIES = {
  /** A tool call's line. */
  tool: "progress",
  /** A few words of the agent on the way. With the calls' lines, they are the steps of the progress message. */
  remark: "progress",
  /** More than a few, which are not to scroll out of that message. */
  words: "progress",
  /** The agent's last words in a run. */
  answer: "result",
  /** How a run ended, and what it changed. */
  ending: "result",
  /** The end of a run that this conversation did not see go by. */
  outcome: "result",
  /** A cancel or the end of a binding: as pressing as a reply, but wrong if it came before what it ends. */
  stop: "reply",
  reply: "reply",
  request: "request",
} as const satisfies Record<string, Priority>;

export type Kind = keyof typeof PRIORITIES;

/** At most one post long, and not yet escaped. */
export interface Item {
  kind: Kind;
  /** With a file, its caption. */
  text: string;
  file?: PostedFile;
  /** Its file repeats what has been posted as text. */
  isCopy?: true;
  /** The tool call that this is the line of. */
  call?: string;
  /** The event of the request that this completes. */
  asks?: number;
  /** The session whose request this is a piece of. Several may ask in one conversation. */
  askedBy?: string | null;
  /** It is a later piece of a request, so nothing else may come between it and the one before. */
  continues?: true;
  /** In rows. */
  buttons?: Button[][];
}

export const isProgress = ({ kind }: Item): boolean => PRIORITIES[kind] === "progress";

export const isResult = ({ kind }: Item): boolean => PRIORITIES[kind] === "result";

export const isStep = ({ kind }: Item): boolean => kind === "tool" || kind === "remark";

export const escapingOf = (kind: Kind) => ({ decisive: kind === "request" });

export function itemsOf(kind: Kind, text: string, room: Room): Item[] {
  return piecesOf(text, room, escapingOf(kind)).map((piece) => ({ kind, text: piece }));
}

export function joined(items: readonly Item[]): string {
  const gapBefore = (index: number) => items[index]!.kind === "tool" && items[index - 1]!.kind === "tool" ? 1 : 2;
  return items.map(({ text }, index) => index === 0 ? text : "\n".repeat(gapBefore(index)) + text).join("");
}

/** A post is of the kind of its last item. */
export function fitOnePost(items: readonly Item[], room: Room): boolean {
  return !items.some(({ file }) => file) && fits(joined(items), room, escapingOf(items.at(-1)!.kind));
}

/** `backlog` without the pieces that follow `piece` in its request. */
export function withoutRestOf(piece: Item, backlog: readonly Item[]): Item[] {
  const last = piece.asks === undefined ? backlog.findIndex(({ asks }) => asks !== undefined) : -1;
  return backlog.filter(({ kind }, index) => kind !== "request" || index > last);
}
