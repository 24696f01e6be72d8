/** Processes each incoming message of a conversation once. Live and missed messages take the same path. */
import { Failure } from "../../../common/errors.ts";
import type { SessionReport } from "../../plane/report.ts";
import { isAllowedSender } from "../tools/authorization.ts";
import { type Control, CONTROL_HELP, controlOf, isLater } from "./control_words.ts";
import type { ChatContext } from "../context.ts";
import { conversationOf, sessionKeyOf } from "../places.ts";
import { inlineCode } from "../outbound/projector.ts";
import { isMessage, type Message, readRows } from "./rows.ts";

export async function processInbound(context: ChatContext, conversation: string): Promise<void> {
  const { gateway, checkpoints, plane: { store } } = context;
  const sessionKey = sessionKeyOf(conversation);
  const readCursor = () => checkpoints.of(conversation).inbound.cursor;
  const isAtCursor = ({ key }: Message) => key === readCursor()?.key;
  const rows = await readRows(gateway, sessionKey, (rows) => rows.filter(isMessage).some(isAtCursor));
  const messages = rows.filter(isMessage);
  const at = messages.findLastIndex(isAtCursor);
  // A reset of the session takes the cursor's row away. Telegram's times are whole seconds.
  const since = Math.floor((readCursor()?.writtenAt ?? 0) / 1000) * 1000;
  const unread = at >= 0 ? messages.slice(at + 1) : messages.filter(({ writtenAt }) => writtenAt >= since);

  for (const message of unread) {
    const key = `message ${conversation} ${message.key}`;
    const isHere = message.origin && conversationOf(sessionKey, message.origin.reference) === conversation;
    const answer = (words: () => string | undefined) =>
      store.once(key, () => {
        const text = words();
        if (text) store.append({ conversation }, { type: "note", text });
      });
    try {
      if (isHere) answer(() => handleMessage(context, conversation, message, `${key} command`));
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      answer(() => error.message);
    }
    checkpoints.change(conversation, { inbound: { cursor: { key: message.key, writtenAt: message.writtenAt } } });
  }
}

/** Returns the reply to post, if any. */
function handleMessage(context: ChatContext, conversation: string, message: Message, key: string): string | undefined {
  const { plane, plane: { store }, config } = context;
  const binding = store.bindingAt(conversation);
  const control = controlOf(message.text);
  if (!binding && !control) return;
  if (!isAllowedSender(message, config.allowSenders)) {
    const sender = message.origin?.sender ?? "";
    // Each stranger is told once, so that no one can make the bot flood the chat.
    const told = `refused ${conversation} ${sender}`;
    if (store.earlier(told)) return;
    store.once(told, () => true);
    return `${inlineCode(sender)} is not heard here: only the gateway's owners and acp.allowSenders are.`;
  }
  if (control) return runControl(context, conversation, control, message, key);
  if (binding && message.text.trim()) plane.prompt(key, binding.sessionId, message.text, conversation);
  if (message.hasAttachments) return "Attachments do not reach the agent. Only text does.";
}

function runControl(
  context: ChatContext,
  conversation: string,
  control: Control,
  message: Message,
  key: string,
): string | undefined {
  const { plane, checkpoints } = context;
  const { word, session } = control;
  if (word === "help") return `That is not a control word. ${CONTROL_HELP}`;
  if (word === "approve" || word === "deny") return decide(context, conversation, word === "approve", message, key);

  const bound = plane.store.bindingAt(conversation)?.sessionId;
  const sessions = session ? [plane.find(session).id] : bound ? [bound] : checkpoints.sessionsAt(conversation);
  const [id, another] = sessions;
  if (!id) return "No session is open here.";
  if (word === "status") return sessions.flatMap((each) => plane.status(each)).map(statusLine).join("\n");
  if (another) {
    return `Several sessions are open here. Name one: ${sessions.map((id) => `\`/agent ${word} ${id}\``).join(", ")}.`;
  }
  // No reply is needed where the plane posts the outcome itself.
  if (word === "cancel") return plane.cancel(key, id).cancelled === 0 ? "Nothing is running." : undefined;
  plane.close(key, id);
  return id === bound ? undefined : `Session ${id} is closed.`;
}

function decide(
  { plane, checkpoints }: Pick<ChatContext, "plane" | "checkpoints">,
  conversation: string,
  allow: boolean,
  { origin, writtenAt }: Message,
  key: string,
): string {
  const nothingOpen = "No permission request is open.";
  if (!plane.status().some(({ asking }) => asking?.conversation === conversation)) return nothingOpen;
  const { asked } = checkpoints.of(conversation).outbound;
  const hasSeenIt = asked && isLater({ messageId: origin?.messageId, at: writtenAt }, asked) &&
    !plane.store.eventsFor(conversation, asked.seq).some(({ event }) => event.type === "permission_asked");
  if (!hasSeenIt) return "That was written before the open request was posted. Read the request, then answer again.";
  const title = plane.decide(key, conversation, allow ? "once" : "deny");
  return title === null ? nothingOpen : `${allow ? "Approved" : "Denied"}: ${inlineCode(title)}`;
}

function statusLine({ sessionId, agentId, label, state, cwd, queued, asking, error }: SessionReport): string {
  return [
    `${inlineCode(`${agentId} (${label ?? sessionId})`)} is ${state} in ${inlineCode(cwd)}.`,
    queued > 0 && `Queued: ${queued}.`,
    asking && `It asks for permission: ${inlineCode(asking.title)}.`,
    error && `Last error: ${inlineCode(error)}`,
  ].filter(Boolean).join(" ");
}
