/** Processes each incoming message of a conversation once. Live and missed messages take the same path. */
import { Failure, messageOf } from "../../../common/errors.ts";
import { isRetryable } from "../../../gateway/link/frames.ts";
import { abortSession } from "../../../gateway/sessions/directory.ts";
import { BUILT_IN_IDS } from "../../config/config.ts";
import type { ChatContext } from "../context.ts";
import { shortCode } from "../outbound/wording.ts";
import { conversationOf, sessionKeyOf } from "../places.ts";
import { isAllowedSender, unansweredMessages } from "../tools/authorization.ts";
import { runControl } from "./commands.ts";
import { controlOf, isControl } from "./control_words.ts";
import { type ChatRow, isMessage, type Message, readRows } from "./rows.ts";
import { type ChatRequest, giveTask, holdFiles, type InboundContext } from "./tasks.ts";

/** Control words that are written this close together are read as one series. */
const SERIES_MS = 60_000;

/**
 * For a live message of an unbound conversation. Gives the conversation if it is to be read. One with no session is
 * read from that message on: a spawn that was written there while the server was down is no longer expected.
 */
export function listenFor({ checkpoints }: ChatContext, sessionKey: string, message: Message): string | undefined {
  const { origin, text, writtenAt } = message;
  if (!origin || !isControl(text)) return undefined;
  const conversation = conversationOf(sessionKey, origin.reference);
  const readUpTo = checkpoints.of(conversation).inbound.cursor?.writtenAt ?? -Infinity;
  if (checkpoints.sessionsAt(conversation).length === 0 && writtenAt - readUpTo > SERIES_MS) {
    checkpoints.change(conversation, { outbound: { reference: origin.reference }, inbound: { cursor: { writtenAt } } });
  }
  return conversation;
}

export async function processInbound(context: InboundContext, conversation: string): Promise<void> {
  const { gateway, checkpoints, plane: { store } } = context;
  const sessionKey = sessionKeyOf(conversation);
  const readCursor = () => checkpoints.of(conversation).inbound.cursor;
  const isAtCursor = ({ key }: Message) => key === readCursor()?.key;
  // Telegram's times are whole seconds.
  const isOld = ({ writtenAt }: Message) => writtenAt < Math.floor((readCursor()?.writtenAt ?? 0) / 1000) * 1000;
  const isRead = readCursor()?.key ? isAtCursor : isOld;
  const rows = await readRows(gateway, sessionKey, (rows) => rows.filter(isMessage).some(isRead));
  const messages = rows.filter(isMessage);
  const at = messages.findLastIndex(isAtCursor);
  // A reset of the session takes the cursor's row away.
  const unread = at >= 0 ? messages.slice(at + 1) : messages.filter((message) => !isOld(message));
  if (unread.length > 0 && !store.bindingAt(conversation)) await stopGatewayAgent(context, sessionKey, rows);

  for (const message of unread) {
    const key = `message ${conversation} ${message.key}`;
    const { reference } = message.origin ?? {};
    if (reference && conversationOf(sessionKey, reference) === conversation && !store.earlier(key)) {
      const request = { conversation, reference, message, key: `${key} command` };
      const lines = await handleMessage(context, request).catch((error) => {
        if (isRetryable(error) || !(error instanceof Failure)) throw error;
        return [messageOf(error)];
      });
      store.once(key, () => {
        if (lines.length > 0) store.append({ conversation }, { type: "note", text: lines.join("\n") });
      });
    }
    checkpoints.change(conversation, { inbound: { cursor: { key: message.key, writtenAt: message.writtenAt } } });
  }
}

/**
 * In an unbound chat a control word also starts a run of the gateway's agent, which might take on the task itself.
 * That run is aborted, unless it has anything else to answer.
 */
async function stopGatewayAgent({ gateway, config, log }: ChatContext, key: string, rows: ChatRow[]): Promise<void> {
  const waiting = unansweredMessages(rows);
  const isOurs = (message: Message) => isControl(message.text) && isAllowedSender(message, config.allowSenders);
  if (waiting.length === 0 || !waiting.every(isOurs)) return;
  await abortSession(gateway, key).catch((error) => log(`cannot stop the agent of ${key}: ${messageOf(error)}`));
}

/** Gives the lines of the reply. */
async function handleMessage(context: InboundContext, request: ChatRequest): Promise<string[]> {
  const { plane: { store }, config } = context;
  const { conversation, message, key } = request;
  const { text, files } = message;
  const sessionId = store.bindingAt(conversation)?.sessionId;
  if (!sessionId && !isControl(text)) return [];
  if (!isAllowedSender(message, config.allowSenders)) {
    const sender = message.origin?.sender ?? "";
    // Each stranger is told once, so that no one can make the bot flood the chat.
    if (store.once(`refused ${conversation} ${sender}`, () => key) !== key) return [];
    return [`${shortCode(sender)} is not allowed here: only the gateway's owners and acp.allowSenders are.`];
  }
  if (sessionId && !isControl(text)) {
    return await (text.trim() ? giveTask(context, request, sessionId, text) : holdFiles(context, request, sessionId));
  }
  // A known agent that is not allowed is to be refused, and not read as the first word of another's task.
  const control = controlOf(text, [...config.agents.keys(), ...BUILT_IN_IDS]);
  const lines = await runControl(context, request, control);
  if (files.length === 0 || control.word === "spawn" || control.word === "prompt") return lines;
  return [...lines, "The attachment is left out. Send it with a task."];
}
