/** Which part of a backlog makes the next post or edit. No I/O, no clock. */
import type { Room } from "../../../gateway/posts/limits.ts";
import { fitOnePost, isLong, isProgress, isStep, type Item, joined, type Kind } from "./backlog.ts";
import type { Priority } from "./budget.ts";
import type { Outbound, Post } from "./outbound.ts";
import { advanced, progressText } from "./progress.ts";

export interface NextPost {
  post: Post;
  priority: Priority;
  rest: Item[];
}

export function nextPost(
  { backlog, progress: shown }: Pick<Outbound, "backlog" | "progress">,
  room: Room,
): NextPost | undefined {
  const take = (from: number, to: number, priority: Priority, post?: Post): NextPost => ({
    post: post ?? { ...backlog[to - 1]!, text: joined(backlog.slice(from, to)) },
    priority,
    rest: backlog.toSpliced(from, to - from),
  });
  const indexOf = (...kinds: Kind[]) => backlog.findIndex(({ kind }) => kinds.includes(kind));

  const request = indexOf("request");
  if (request >= 0) {
    // What led to a request goes with it where that costs no post.
    const isJoined = !backlog[request]!.continues && fitOnePost(backlog.slice(0, request + 1), room);
    return take(isJoined ? 0 : request, request + 1, "request");
  }
  const pressing = indexOf("reply", "stop");
  if (backlog[pressing]?.kind === "reply") return take(pressing, pressing + 1, "reply");
  if (backlog.length === 0) return undefined;

  // The rest keeps its order, so it is as pressing as anything that waits behind it.
  const progress = leading(backlog, isProgress);
  const priority = pressing >= 0 ? "reply" : progress.length < backlog.length ? "result" : "progress";
  const words = progress.filter((item) => !isStep(item));
  if (isLong(joined(words), room)) return take(0, progress.length, priority, progressFile(progress));

  let count = 1;
  while (follows(backlog[count - 1]!, backlog[count]) && fitOnePost(backlog.slice(0, count + 1), room)) count++;
  const added = leading(backlog, isStep);
  // Steps that have no message yet need none if they can go with what follows them.
  if (added.length === 0 || (!shown && count > added.length)) return take(0, count, priority);
  const next = advanced(shown, added, room);
  const post: Post = { kind: "tool", text: progressText(next), progress: next };
  return take(0, added.length, priority, shown ? { ...post, edits: shown.messageId, added } : post);
}

function leading(items: readonly Item[], holds: (item: Item) => boolean): Item[] {
  const end = items.findIndex((item) => !holds(item));
  return items.slice(0, end >= 0 ? end : undefined);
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
