/**
 * Posts a conversation's events, each once. Pieces and their operation ids are stored in one transaction with the
 * checkpoint, and only then posted: after a crash the same ids are sent again, and the gateway knows them.
 * @module
 */
import { postToConversation } from "../../../gateway/channels.ts";
import type { ChatContext } from "../context.ts";
import { project } from "./projector.ts";
import { restore } from "../binding/silence.ts";

/** An agent that never pauses is still shown, after this many idle times. */
const LONGEST_WAIT_IN_IDLES = 10;

/** A post that the gateway has queued would be overtaken by the next, so it is waited for, though not for ever. */
const LONGEST_QUEUED_MS = 30_000;
const QUEUED_POLL_MS = 250;

const MAY_BE_SEEN = ["sent", "queued", "unknown"];

/** Does the next piece. Gives the time until there is more to do, or nothing if all is done. */
export async function deliverNext(context: ChatContext, conversation: string): Promise<number | undefined> {
  const { gateway, checkpoints, log, plane: { store } } = context;
  const { reference, pieces: [piece, ...rest] } = checkpoints.of(conversation).outbound;
  if (!piece) return takeEvents(context, conversation);
  if (piece.type === "restore") await restore(context, conversation);
  else {
    const { status, messageId } = await postToConversation(gateway, conversation, { reference, ...piece });
    const { asks, queuedAt = store.now() } = piece;
    if (status === "queued" && store.now() - queuedAt < LONGEST_QUEUED_MS) {
      if (!piece.queuedAt) {
        checkpoints.change(conversation, { outbound: { pieces: [{ ...piece, queuedAt }, ...rest] } });
      }
      return QUEUED_POLL_MS;
    }
    if (status !== "sent") log(`a post to ${conversation} is left as ${status}`);
    if (asks && MAY_BE_SEEN.includes(status)) {
      checkpoints.change(conversation, { outbound: { asked: { seq: asks, messageId, at: store.now() } } });
    }
  }
  checkpoints.change(conversation, { outbound: { pieces: rest } });
  return 0;
}

function takeEvents(
  { checkpoints, config, plane: { store } }: Pick<ChatContext, "checkpoints" | "config" | "plane">,
  conversation: string,
): number | undefined {
  const { eventSeq, outbound } = checkpoints.of(conversation);
  const waiting = checkpoints.waiting(conversation, eventSeq);
  if (!waiting) return undefined;
  const idleMs = config.coalesceIdleMs;
  const waitMs = Math.min(waiting.last + idleMs, waiting.first + idleMs * LONGEST_WAIT_IN_IDLES) - store.now();
  // A longer wait means that the clock was set back.
  if (waitMs > 0 && waitMs <= idleMs) return waitMs;
  const events = store.eventsFor(conversation, eventSeq);
  const { draft, pieces } = project(outbound.draft, events, config.maxChunkChars);
  const ready = pieces.map((piece) => ({
    ...piece,
    ...piece.type === "post" && { text: store.mask(piece.text) },
    operationId: crypto.randomUUID(),
  }));
  checkpoints.change(conversation, { eventSeq: events.at(-1)?.seq, outbound: { draft, pieces: ready } });
  return 0;
}
