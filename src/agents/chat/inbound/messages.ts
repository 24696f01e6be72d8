/** Acts once on each message of a conversation, however often the inbox hands it over. */
import { Failure, messageOf } from "../../../common/errors.ts";
import { isRetryable } from "../../../gateway/link/frames.ts";
import type { Message } from "../../../gateway/plugin/inbox.ts";
import { CONTROL_LIFE_MINUTES, STOP, YES_OR_NO } from "../../../plugin/inbox/protocol.ts";
import { BUILT_IN_IDS } from "../../config/config.ts";
import { endSilence, unreadRows } from "../binding/upgrade.ts";
import { shortCode } from "../outbound/wording.ts";
import { isAllowedSender } from "../tools/authorization.ts";
import { runControl } from "./commands.ts";
import { type Control, controlOf, isControl } from "./control_words.ts";
import { cameWhileAsked, openRequestsAt } from "./replies.ts";
import { type ChatRequest, giveTask, holdFiles, type InboundContext } from "./tasks.ts";

const NOT_BOUND = "No coding agent is bound here now, so that message reached no one. Send it again.";
const TOO_OLD = `That waited over ${CONTROL_LIFE_MINUTES} minutes for the server, so it is not carried out:`;
const FAULT = "The server failed on that message. See its log.";
const NO_RESET = "To begin afresh, write `/agent close`, and then `/agent spawn`.";

const RESET = /^\s*\/(new|reset)(@\w+)?(\s|$)/i;
/** Telegram adds the bot's name to a command that is picked from its menu. */
const BOT_SUFFIX = /^(\s*\/\w+)@\w+bot\b/i;

export async function processInbound(context: InboundContext, conversation: string): Promise<void> {
  const { inbox, checkpoints, plane: { store } } = context;
  const { displaced } = checkpoints.of(conversation).inbound;
  if (displaced) {
    if (store.bindingAt(conversation)) {
      await inbox.exchange();
      for (const message of await unreadRows(context, conversation)) await processOnce(context, conversation, message);
    }
    await endSilence(context, conversation, displaced);
  }
  for (let message; (message = inbox.next(conversation));) {
    await processOnce(context, conversation, message);
    inbox.finish(message);
  }
}

async function processOnce(context: InboundContext, conversation: string, message: Message): Promise<void> {
  const { checkpoints, plane: { store } } = context;
  // The message's own id is enough, but the keys of earlier releases have this form.
  const key = `message ${conversation} ${message.id}`;
  if (store.earlier(key)) return;
  const { reference = "" } = checkpoints.of(conversation).outbound;
  const request = { conversation, reference, message, key: `${key} command` };
  const lines = await handleMessage(context, request).catch((error) => {
    if (isRetryable(error)) throw error;
    if (error instanceof Failure) return [messageOf(error)];
    // Trying again would fail again, and hold up all later messages.
    context.log(`cannot act on a message in ${conversation}: ${messageOf(error)}`);
    return [FAULT];
  });
  store.once(key, () => {
    if (lines.length > 0) store.append({ conversation }, { type: "note", text: lines.join("\n") });
  });
}

/** Gives the lines of the reply. */
async function handleMessage(context: InboundContext, request: ChatRequest): Promise<string[]> {
  const { plane: { store }, config } = context;
  const { conversation, message, key } = request;
  const { text, files, sender, isOwner, isForwarded } = message;
  if (!isAllowedSender({ isOwner, origin: { sender } }, config.allowSenders)) {
    // Each stranger is told once, so that no one can make the bot flood the chat.
    if (store.once(`refused ${conversation} ${sender}`, () => key) !== key) return [];
    return [`${shortCode(sender)} is not allowed here: only the gateway's owners and acp.allowSenders are.`];
  }
  const control = isForwarded ? undefined : controlIn(context, request);
  if (!control) {
    const sessionId = store.bindingAt(conversation)?.sessionId;
    if (!sessionId) return [NOT_BOUND];
    if (!text.trim()) return await holdFiles(context, request, sessionId);
    if (isForwarded) return await giveTask(context, request, sessionId, text);
    return RESET.test(text) ? [NO_RESET] : await giveTask(context, request, sessionId, text.replace(BOT_SUFFIX, "$1"));
  }
  // A late cancel still holds for the tasks that waited with it.
  const isStale = isOld(context, message) && control.word !== "cancel" && !store.earlier(key);
  if (isStale) return [`${TOO_OLD} ${shortCode(text)}`];
  const lines = await runControl(context, request, control);
  if (files.length === 0 || ["spawn", "resume", "prompt"].includes(control.word)) return lines;
  return [...lines, "The attachment is left out. Send it with a task."];
}

function isOld({ plane }: InboundContext, { receivedAt }: Message): boolean {
  return plane.store.now() - receivedAt > CONTROL_LIFE_MINUTES * 60_000;
}

function controlIn(context: InboundContext, request: ChatRequest): Control | undefined {
  const { config, plane } = context;
  const { conversation, message, message: { text }, key } = request;
  // A known agent that is not allowed is to be refused, and not read as the first word of another's task.
  if (isControl(text)) return controlOf(text, [...config.agents.keys(), ...BUILT_IN_IDS]);
  if (STOP.test(text)) return { word: "cancel" };
  const [word, yes] = text.match(YES_OR_NO) ?? [];
  if (!word || plane.store.earlier(key)) return undefined;
  const [open] = openRequestsAt(plane, conversation);
  if (!open && !isOld(context, message) && !cameWhileAsked(context, request)) return undefined;
  return { word: "decide", answer: open?.type === "question" ? { text: yes ? "yes" : "no" } : yes ? "once" : "deny" };
}
