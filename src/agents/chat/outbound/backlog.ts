/** What a conversation has yet to be told, and which of it makes the next post. No I/O, no clock. */
import { split } from "../../../gateway/posts/blocks.ts";
import type { PostedFile } from "../../changes/changes.ts";
import type { Priority } from "./budget.ts";

/** Longer text goes as a file. It is about what one Telegram message holds. */
export const LONGEST_INLINE_CHARS = 4_000;

const PRIORITIES = {
  /** A tool call's line. */
  tool: "progress",
  /** What the agent says on the way. */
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
  /** The tool call that this is the line of. */
  call?: string;
  /** The event of the permission request that this completes. */
  asks?: number;
  /** The session whose request this is a piece of. Several may ask in one conversation. */
  askedBy?: string | null;
}

export const isProgress = ({ kind }: Item): boolean => PRIORITIES[kind] === "progress";

export function itemsOf(kind: Kind, text: string, maxChars: number): Item[] {
  return split(text, maxChars).map((part) => ({ kind, text: part }));
}

export function joined(items: readonly Item[]): string {
  const gapBefore = (index: number) => items[index]!.kind === "tool" && items[index - 1]!.kind === "tool" ? 1 : 2;
  return items.map(({ text }, index) => index === 0 ? text : "\n".repeat(gapBefore(index)) + text).join("");
}

export function fitOnePost(items: readonly Item[], maxChars: number): boolean {
  return !items.some(({ file }) => file) && joined(items).length <= maxChars;
}

/** `backlog` without the pieces that follow `piece` in its request. */
export function withoutRestOf(piece: Item, backlog: readonly Item[]): Item[] {
  const last = piece.asks === undefined ? backlog.findIndex(({ asks }) => asks !== undefined) : -1;
  return backlog.filter(({ kind }, index) => kind !== "request" || index > last);
}

export interface NextPost {
  post: Item;
  priority: Priority;
  rest: Item[];
}

export function nextPost(backlog: readonly Item[], maxChars: number): NextPost | undefined {
  const take = (from: number, to: number, priority: Priority, post?: Item): NextPost => ({
    post: post ?? { ...backlog[to - 1]!, text: joined(backlog.slice(from, to)) },
    priority,
    rest: backlog.toSpliced(from, to - from),
  });
  const indexOf = (...kinds: Kind[]) => backlog.findIndex(({ kind }) => kinds.includes(kind));

  const request = indexOf("request");
  // What led to a request goes with it where that costs no post.
  if (request >= 0) {
    return take(fitOnePost(backlog.slice(0, request + 1), maxChars) ? 0 : request, request + 1, "request");
  }
  const pressing = indexOf("reply", "stop");
  if (backlog[pressing]?.kind === "reply") return take(pressing, pressing + 1, "reply");
  if (backlog.length === 0) return undefined;

  // The rest keeps its order, so it is as pressing as anything that waits behind it.
  const other = backlog.findIndex((item) => !isProgress(item));
  const priority = pressing >= 0 ? "reply" : other >= 0 ? "result" : "progress";
  const progress = backlog.slice(0, other >= 0 ? other : undefined);
  if (joined(progress).length > LONGEST_INLINE_CHARS) return take(0, progress.length, priority, progressFile(progress));
  let count = 1;
  while (follows(backlog[count - 1]!, backlog[count]) && fitOnePost(backlog.slice(0, count + 1), maxChars)) count++;
  return take(0, count, priority);
}

/** Whether `next` may share a post with `item`. An answer begins its own, so that it is easy to find and copy. */
function follows(item: Item, next: Item | undefined): boolean {
  if (!next) return false;
  if (next.kind === "stop") return true;
  return isProgress(item)
    ? isProgress(next) || next.kind === "ending"
    : item.kind === "answer" && next.kind === "ending";
}

function progressFile(progress: Item[]): Item {
  const latest = progress.findLast(({ kind }) => kind === "tool");
  const text = `The latest steps are attached.${latest ? ` The last:\n${latest.text}` : ""}`;
  return { kind: "words", text, file: { name: "progress.md", text: joined(progress) } };
}
