/** Reads what a person wrote from the gateway's events. No I/O. */
import type { DispatchEvent, GatewayConfig, ReceivedEvent } from "./host.ts";
import { CONTROL, type InboxMessage, placeName } from "./protocol.ts";

type Context = DispatchEvent["ctx"];

/** Where a channel joins forwarded text to other text, this line before it is the only sign. */
const FORWARD_HEADING = /^\[Forwarded (?:from|message)\b/m;

const MENTION = /^\s*(?:<@!?\w+>|@([^\s,:]+))[,:]?(?:\s+|$)/;
/** Discord spells a mention out, and a name there may have spaces. Only a control word shows where it ends. */
const NAME_BEFORE_CONTROL = /^\s*@\p{L}+(?: \p{Lu}\p{L}*)+\s+(?=\/(?:agent|acp)\b)/u;

const TEXT_FIELDS = [
  ...["OriginatingChannel", "AccountId", "From", "MessageThreadId", "CommandTargetSessionKey", "SenderId"],
  ...["SenderE164", "MessageSid", "rawText", "BodyForAgent", "BotUsername", "ReplyToId", "ReplyToBody"],
];

/** Each channel fills these in by itself, so an id may be a number, and what is absent may be null. */
function withTextFields(ctx: Context): Context {
  const textOf = (value: unknown) => typeof value === "string" || typeof value === "number" ? `${value}` : undefined;
  return { ...ctx, ...Object.fromEntries(TEXT_FIELDS.map((name) => [name, textOf(ctx[name as keyof Context])])) };
}

/** Undefined unless a person wrote it in a chat. */
export function inboxMessageOf(
  event: DispatchEvent,
  config: GatewayConfig,
): InboxMessage | undefined {
  const ctx = withTextFields(event.ctx);
  const { OriginatingChannel: channel, From: peer, SenderId: senderId, MessageSid: messageId } = ctx;
  const isPerson = ctx.Provider !== "webchat" && (ctx.InputProvenance?.kind ?? "external_user") === "external_user";
  if (!isPerson || !channel || !peer || !senderId) return undefined;

  const sessionKey = ctx.CommandTargetSessionKey ?? event.sessionKey ?? "";
  const thread = ctx.MessageThreadId?.toString();
  // Some channels name a thread for any reply. It is a conversation only where the gateway gives it a session.
  const threadId = thread && sessionKey.endsWith(`:${thread.toLowerCase()}`) ? thread : undefined;
  const address = { channel, accountId: ctx.AccountId ?? "default", peer, threadId };
  const writtenAt = Number.isFinite(ctx.Timestamp) ? ctx.Timestamp! : Date.now();
  const joined = [ctx.rawText, ctx.BodyForAgent].find((text) => FORWARD_HEADING.test(text ?? ""));
  return {
    id: `${placeName(address)} ${messageId ?? crypto.randomUUID()} ${writtenAt}`,
    address,
    isDirect: ctx.ChatType === "direct",
    sessionKey,
    sender: `${channel}:${senderId}`,
    isOwner: [senderId, ctx.SenderE164].some((id) => id && isOwner(config, channel, id)),
    messageId,
    writtenAt,
    text: joined ?? withoutMention(ctx),
    isForwarded: Boolean(ctx.ForwardedFrom || joined),
    // A message in a thread may count as a reply to the thread's first.
    replyToId: ctx.ReplyToId === thread ? undefined : ctx.ReplyToId,
    quoted: ctx.ReplyToBody,
    media: ctx.media ?? [],
  };
}

/** The little that the gateway tells of a message which it answers before any hook can claim it. */
export function dispatchEventOf(
  { from, content, timestamp, threadId, messageId, senderId, sessionKey, metadata }: ReceivedEvent,
  { channelId, accountId }: { channelId: string; accountId?: string },
): DispatchEvent {
  return {
    sessionKey,
    ctx: {
      Provider: metadata?.provider,
      OriginatingChannel: channelId,
      AccountId: accountId,
      From: from,
      MessageThreadId: threadId,
      SenderId: senderId,
      SenderE164: metadata?.senderE164,
      MessageSid: messageId,
      Timestamp: timestamp,
      rawText: content,
      // It does not give the bot's name, so any leading mention is taken for that.
      WasMentioned: true,
    },
  };
}

/** `/acp` is left to a gateway that runs coding agents itself. */
export function isControlWord({ text, isForwarded }: InboxMessage, { acp, plugins }: GatewayConfig): boolean {
  const hasBackend = acp?.enabled !== false && Boolean(acp?.backend || plugins?.entries?.acpx?.enabled);
  return !isForwarded && CONTROL.test(text) && !(hasBackend && /^\s*\/acp/i.test(text));
}

function isOwner({ commands }: GatewayConfig, channel: string, id: string): boolean {
  const names = [id, `${channel}:${id}`].map((name) => name.toLowerCase());
  return commands?.ownerAllowFrom?.some((owner) => names.includes(String(owner).trim().toLowerCase())) ?? false;
}

function withoutMention({ rawText: text = "", BotUsername, ExplicitlyMentionedBot, WasMentioned }: Context): string {
  const [mention = "", name] = (!BotUsername && text.match(NAME_BEFORE_CONTROL)) || text.match(MENTION) || [];
  const isOfBot = BotUsername && name
    ? name.toLowerCase() === BotUsername.toLowerCase()
    : ExplicitlyMentionedBot ?? WasMentioned;
  return isOfBot ? text.slice(mention.length) : text;
}
