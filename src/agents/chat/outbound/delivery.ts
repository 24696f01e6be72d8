/**
 * Posts a conversation's backlog within its chat's budget. A post leaves the backlog in the transaction that stores it
 * with an operation id, and only then is it sent: after a crash the same id is sent again, and the gateway knows it.
 * @module
 */
import { Buffer } from "node:buffer";
import { addressOf, postFile, postToConversation } from "../../../gateway/channels.ts";
import { isRetryable } from "../../../gateway/link/frames.ts";
import { escapePost } from "../../../gateway/posts/escape.ts";
import { codeBlock } from "../../../turn/markdown.ts";
import { wholeCharacters } from "../../../turn/text.ts";
import type { PostedFile } from "../../changes/changes.ts";
import { restore } from "../binding/silence.ts";
import type { Outbound, Sending } from "./outbound.ts";
import type { ChatContext } from "../context.ts";
import { type Item, itemsOf, LONGEST_INLINE_CHARS, nextPost, withoutRestOf } from "./backlog.ts";
import { budgetWaitMs, isInWindow } from "./budget.ts";
import { finishedParagraphs, type Format, project } from "./projector.ts";
import { shortCode } from "./wording.ts";

/** An agent that never pauses is still shown, after this many idle times. */
const LONGEST_WAIT_IN_IDLES = 10;

/** A post that the gateway has queued would be overtaken by the next, so it is waited for, though not for ever. */
const LONGEST_QUEUED_MS = 30_000;
const QUEUED_POLL_MS = 250;

const MAY_BE_SEEN = ["sent", "queued", "unknown"];

const REQUEST_LOST =
  "A permission request could not be posted. Answer it in an attached editor, or stop it with `/agent cancel`.";

/** Does the next step. Gives the time until there is more to do, or nothing if all is done. */
export async function deliverNext(context: ChatContext, conversation: string): Promise<number | undefined> {
  const { checkpoints } = context;
  const { restoring, sending } = checkpoints.of(conversation).outbound;
  if (sending?.file) await sendFile(context, conversation, sending, sending.file);
  else if (sending) return await sendText(context, conversation, sending);
  else if (restoring) {
    await restore(context, conversation);
    checkpoints.change(conversation, { outbound: { restoring: undefined } });
  } else {
    const eventsMs = takeEvents(context, conversation);
    if (eventsMs === 0) return 0;
    const postMs = choosePost(context, conversation);
    return eventsMs && postMs !== undefined ? Math.min(eventsMs, postMs) : eventsMs ?? postMs;
  }
  return 0;
}

function formatOf({ config, plane: { store } }: ChatContext): Format {
  return { maxChars: config.maxChunkChars, mask: store.mask };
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
  const restoring = events.some(({ event }) => event.type === "unbound") || undefined;
  const outbox = project(outbound, events, formatOf(context));
  checkpoints.change(conversation, { eventSeq: events.at(-1)?.seq, outbound: { ...outbox, restoring } });
  return 0;
}

/** The budget is read and spent in one synchronous step, so two topics cannot both take its last post. */
function choosePost(context: ChatContext, conversation: string): number | undefined {
  const { checkpoints, config, plane: { store } } = context;
  const { outbound } = checkpoints.of(conversation);
  const { draft, backlog } = outbound.backlog.length > 0
    ? outbound
    : finishedParagraphs(outbound.draft, formatOf(context));
  const next = nextPost(backlog, config.maxChunkChars);
  if (!next) return undefined;
  const now = store.now();
  const waitMs = budgetWaitMs(checkpoints.sentPosts(), conversation, next.priority, now);
  if (waitMs > 0) return waitMs;
  const text = escapePost(next.post.text, { decisive: next.post.kind === "request" });
  const sending = { ...next.post, text, operationId: crypto.randomUUID() };
  const sentAt = [...outbound.sentAt.filter((at) => isInWindow(at, now)), now];
  checkpoints.change(conversation, { outbound: { draft, backlog: next.rest, sending, sentAt } });
  return 0;
}

async function sendText(context: ChatContext, conversation: string, sending: Sending): Promise<number> {
  const { gateway, checkpoints, log, plane: { store } } = context;
  const { reference } = checkpoints.of(conversation).outbound;
  const { status, messageId } = await postToConversation(gateway, conversation, { reference, ...sending });
  const { asks, queuedAt = store.now() } = sending;
  if (status === "queued" && store.now() - queuedAt < LONGEST_QUEUED_MS) {
    if (!sending.queuedAt) checkpoints.change(conversation, { outbound: { sending: { ...sending, queuedAt } } });
    return QUEUED_POLL_MS;
  }
  if (status !== "sent") log(`a post to ${conversation} is left as ${status}`);
  if (sending.kind === "request" && !MAY_BE_SEEN.includes(status)) dropRequest(context, conversation, sending);
  else finish(context, conversation, asks ? { asked: { seq: asks, messageId, at: store.now() } } : {});
  return 0;
}

/** The gateway forgets a file's id when it restarts. So a file is sent once at most, and a doubt is told to the chat. */
async function sendFile(context: ChatContext, conversation: string, sending: Sending, file: PostedFile): Promise<void> {
  const { gateway, checkpoints, config } = context;
  const { reference, backlog } = checkpoints.of(conversation).outbound;
  const giveUp = (reason: string) => {
    if (sending.kind === "request" && !sending.attempted) return dropRequest(context, conversation, sending);
    finish(context, conversation, { backlog: [...inPlaceOf(sending, file, reason, config.maxChunkChars), ...backlog] });
  };
  if (sending.attempted) return giveUp("may not have arrived, as the connection to the gateway was lost");

  const address = await addressOf(gateway, conversation, reference);
  if (!address) return giveUp("could not be sent, as the gateway lists no address for this chat");
  checkpoints.change(conversation, { outbound: { sending: { ...sending, attempted: true } } });
  const bytes = Buffer.from(file.text, file.encoding);
  const refusal = await postFile(gateway, address, { ...sending, name: file.name, bytes });
  if (!refusal) return finish(context, conversation, {});
  const reason = `could not be sent (${shortCode(refusal.message)})`;
  if (!isRetryable(refusal)) return giveUp(reason);
  checkpoints.change(conversation, { outbound: { sending } });
  throw refusal;
}

/** The rest of a request that has lost a piece would invite an answer to what no one has seen. */
function dropRequest(context: ChatContext, conversation: string, piece: Sending): void {
  const { backlog } = context.checkpoints.of(conversation).outbound;
  const notice = itemsOf("reply", REQUEST_LOST, context.config.maxChunkChars);
  finish(context, conversation, { backlog: [...notice, ...withoutRestOf(piece, backlog)] });
}

/** Only a refused file is known not to be in the chat, so only its text is posted. */
function inPlaceOf({ kind, attempted }: Sending, { name, text }: PostedFile, reason: string, maxChars: number): Item[] {
  const notice = `${shortCode(name)} ${reason}.`;
  if (attempted) return itemsOf(kind === "request" ? kind : "reply", notice, maxChars);
  const start = wholeCharacters(text.slice(0, LONGEST_INLINE_CHARS));
  const intro = start === text ? "It holds:" : `Its first ${start.length} of ${text.length} characters:`;
  const body = name.endsWith(".md") ? start : codeBlock(start);
  // As progress it would be made a file again.
  return itemsOf(kind === "words" ? "answer" : kind, `${notice} ${intro}\n\n${body}`, maxChars);
}

/** A post counts from when it was taken, which after an outage is long after it was chosen. */
function finish({ checkpoints, plane: { store } }: ChatContext, conversation: string, more: Partial<Outbound>): void {
  const sentAt = [...checkpoints.of(conversation).outbound.sentAt.slice(0, -1), store.now()];
  checkpoints.change(conversation, { outbound: { ...more, sending: undefined, sentAt } });
}
