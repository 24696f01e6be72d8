/** Gives a chat's reply to the request that it is meant for, and to no other. */
import type { OpenQuestion } from "../../plane/pending_permissions.ts";
import type { Plane } from "../../plane/plane.ts";
import { shortCode } from "../outbound/wording.ts";
import { type Decision, isLater } from "./control_words.ts";
import type { ChatRequest, InboundContext } from "./tasks.ts";

export function openRequestsAt(plane: Plane, conversation: string): OpenQuestion[] {
  return plane.status().flatMap(({ asking }) => asking?.conversation === conversation ? [asking] : []);
}

const REQUEST_ENDINGS = ["request_closed", "turn_completed", "turn_failed", "turn_cancelled", "outcome"];

/** Whether the last request that was posted ended only after the message came, as it does in a crash. */
export function cameWhileAsked(
  { plane, checkpoints }: InboundContext,
  { conversation, message }: ChatRequest,
): boolean {
  const { asked } = checkpoints.of(conversation).outbound;
  const [request, ...later] = asked ? plane.store.eventsFor(conversation, asked.seq - 1) : [];
  if (!request || request.seq !== asked?.seq) return false;
  const ending = later.find(({ runId, event }) => runId === request.runId && REQUEST_ENDINGS.includes(event.type));
  return ending !== undefined && message.receivedAt < ending.at;
}

/** Gives what the chat is to be told. */
export function decide(
  { plane, checkpoints }: InboundContext,
  { conversation, key, message: { messageId, writtenAt, replyToId } }: ChatRequest,
  { answer, number, reason }: Decision,
): string {
  const notOpen = number === undefined ? "No request is open." : `Request #${number} is not open.`;
  const open = openRequestsAt(plane, conversation).filter((each) => each.number === (number ?? each.number));
  if (!plane.store.earlier(key)) {
    if (open.length === 0) return notOpen;
    const { asked } = checkpoints.of(conversation).outbound;
    const arePosted = asked && open.every((each) => each.number <= asked.seq);
    // A number is known only from the request's own post, and a button's press has no time of its own.
    const hasSeenIt = arePosted && (number !== undefined || isLater({ messageId, at: writtenAt }, asked));
    if (!hasSeenIt) return "That was written before the open request was posted. Read the request, then answer again.";
    if (number === undefined && asked?.messageId === undefined) {
      return "The open request may not have reached this chat yet. Answer with its button, or with the number in its post.";
    }
    if (number === undefined && replyToId !== undefined && replyToId !== asked?.messageId) {
      return "That replies to another message than the open request, so it is no answer. Write it by itself.";
    }
  }
  const title = plane.answerFromChat(key, conversation, answer, { number, reason });
  if (title === null) return notOpen;
  return `${answer === "deny" ? "Denied" : typeof answer === "string" ? "Approved" : "Answered"}: ${shortCode(title)}`;
}
