/**
 * Posts a conversation's backlog within its chat's budget. A post leaves the backlog in the transaction that stores it
 * with an operation id, and only then is it sent: after a crash the same id is sent again, and the gateway knows it.
 * @module
 */
import { addressOf } from "../../../gateway/channels.ts";
import { escapePost } from "../../../gateway/posts/escape.ts";
import type { ChatContext } from "../context.ts";
import { escapingOf } from "./backlog.ts";
import { budgetWaitMs, isInWindow, type Priority } from "./budget.ts";
import { nextPost } from "./next_post.ts";
import type { Outbound, Post } from "./outbound.ts";
import { project } from "./projector.ts";
import { Attempt, roomOf } from "./sending.ts";

/** An agent that never pauses is still shown, after this many idle times. */
const LONGEST_WAIT_IN_IDLES = 10;

/** Does the next step. Gives the time until there is more to do, or nothing if all is done. */
export async function deliverNext(context: ChatContext, conversation: string): Promise<number | undefined> {
  const { checkpoints, gateway } = context;
  const { channel, reference, sending } = checkpoints.of(conversation).outbound;
  if (reference && !channel) {
    const address = await addressOf(gateway, conversation, reference);
    checkpoints.change(conversation, { outbound: { channel: address?.channel ?? "unlisted" } });
  } else if (sending) return await new Attempt(context, conversation, sending).make();
  else {
    const eventsMs = takeEvents(context, conversation);
    if (eventsMs === 0) return 0;
    const postMs = choosePost(context, conversation);
    return eventsMs && postMs !== undefined ? Math.min(eventsMs, postMs) : eventsMs ?? postMs;
  }
  return 0;
}

function takeEvents(context: ChatContext, conversation: string): number | undefined {
  const { checkpoints, config: { coalesceIdleMs: idleMs }, plane: { store } } = context;
  const { eventSeq, outbound } = checkpoints.of(conversation);
  const waiting = checkpoints.waiting(conversation, eventSeq);
  if (!waiting) return undefined;
  const waitMs = Math.min(waiting.last + idleMs, waiting.first + idleMs * LONGEST_WAIT_IN_IDLES) - store.now();
  // A longer wait means that the clock was set back.
  if (!waiting.pressing && waitMs > 0 && waitMs <= idleMs) return waitMs;
  const events = store.eventsFor(conversation, eventSeq);
  const outbox = project(outbound, events, { room: roomOf(context, outbound), mask: store.mask });
  checkpoints.change(conversation, { eventSeq: events.at(-1)?.seq, outbound: outbox });
  return 0;
}

function choosePost(context: ChatContext, conversation: string): number | undefined {
  const { outbound } = context.checkpoints.of(conversation);
  const next = nextPost(outbound, roomOf(context, outbound));
  if (next) {
    const text = escapePost(next.post.text, escapingOf(next.post.kind));
    return spend(context, conversation, next.priority, { ...next.post, text }, { backlog: next.rest });
  }
  if (!outbound.closed) return undefined;
  const { text, messageId } = outbound.closed;
  return spend(context, conversation, "tidying", { kind: "reply", text, edits: messageId }, { closed: undefined });
}

/**
 * Stores `post` to be sent, with `change`, or gives the time that it has to wait. The budget is read and spent in one
 * synchronous step, so two topics cannot both take its last post.
 */
function spend(
  { checkpoints, plane: { store } }: ChatContext,
  conversation: string,
  priority: Priority,
  post: Post,
  change: Partial<Outbound>,
): number {
  const now = store.now();
  const waitMs = budgetWaitMs(checkpoints.sentPosts(), conversation, priority, now);
  if (waitMs > 0) return waitMs;
  const sending = { ...post, operationId: crypto.randomUUID() };
  const sentAt = [...checkpoints.of(conversation).outbound.sentAt.filter((at) => isInWindow(at, now)), now];
  checkpoints.change(conversation, { outbound: { ...change, sending, sentAt } });
  return 0;
}
