/** Finds a chat among the gateway's conversations, and makes new threads. */
import { Failure } from "../../../common/errors.ts";
import { addressOf, createChannelThread, searchConversations, sendToChannel } from "../../../gateway/channels.ts";
import type { Gateway } from "../../../gateway/gateway.ts";
import { listSessions } from "../../../gateway/sessions/directory.ts";
import { agentOfKey, defaultAgentOf } from "../../../gateway/sessions/keys.ts";
import { type ChatAddress, idsOf, placeName } from "../../../plugin/inbox/protocol.ts";
import type { Checkpoints } from "../checkpoints.ts";
import type { ChatContext } from "../context.ts";
import { type Chat, chatNamed, conversationOf, isSameChat, keyOfPlace, type NamedChat, placeOf } from "../places.ts";

const GREETING = "Connecting a coding agent to this conversation…";

export function noThreadHere(): Failure {
  const reason = "A thread can be made only in a Telegram forum or a Discord channel.";
  return new Failure("invalid", reason, "Spawn without thread, or ask from there.");
}

/** `name` is a session key, or `<channel>:<peer>`. */
export async function findNamed(context: ChatContext, name: string, accountId?: string): Promise<Chat> {
  const named = chatNamed(name);
  if (named) return await findChat(context, await sessionKeyFor(context.gateway, name, named), { ...named, accountId });
  throw new Failure(
    "invalid",
    `"${name}" names no single conversation.`,
    "Write CHANNEL:ID, as in telegram:-100123:topic:7, telegram:123, discord:456 or discord:user:789.",
  );
}

/** A `<channel>:<peer>` belongs to the agent that has served it, or else to the gateway's default agent. */
async function sessionKeyFor(gateway: Gateway, name: string, named: NamedChat): Promise<string> {
  const given = name.trim().toLowerCase();
  const isOfChat = ({ key }: { key: string }) => {
    const served = chatNamed(key);
    return served && isSameChat(served, named);
  };
  const key = agentOfKey(given) ? given : (await listSessions(gateway)).find(isOfChat)?.key;
  const agentId = agentOfKey(key ?? "") ?? defaultAgentOf(await gateway.ready());
  const place = placeOf(name);
  return place ? keyOfPlace(place, agentId) : key ?? `agent:${agentId}:main`;
}

/**
 * Stores where the chat is, unless its conversation is bound. The gateway has a reference only for a chat in which
 * something was said, so a silent one is greeted first.
 */
export async function findChat(context: ChatContext, sessionKey: string, wanted: NamedChat): Promise<Chat> {
  const { gateway, checkpoints, plane: { store } } = context;
  const find = async () =>
    (await searchConversations(gateway, sessionKey, idsOf(wanted).chat)).find((each) =>
      isSameChat({ ...each, peer: each.target }, wanted) && (each.kind === "direct") === wanted.isDirect &&
      each.accountId === (wanted.accountId ?? each.accountId)
    );
  const found = await find() ?? await greet(gateway, sessionKey, wanted).then(find);
  if (!found) {
    const reason = `The gateway lists no conversation for ${wanted.channel}:${wanted.peer}.`;
    throw new Failure("not_found", reason, "Write a message there, and try again.");
  }
  const { conversationRef: reference, accountId } = found;
  const conversation = conversationOf(sessionKey, reference);
  const address = { channel: wanted.channel, accountId, peer: wanted.peer, threadId: wanted.threadId };
  if (!store.bindingAt(conversation)) {
    checkpoints.change(conversation, { outbound: { reference }, inbound: { address } });
  }
  return { conversation, reference };
}

function greet(gateway: Gateway, sessionKey: string, chat: NamedChat): Promise<void> {
  const { channel, accountId } = chat;
  return sendToChannel(gateway, {
    ...{ channel, accountId, to: targetOf(chat), threadId: idsOf(chat).thread },
    ...{
      sessionKey,
      message: GREETING,
      idempotencyKey: `greeting ${placeName({ ...chat, accountId: accountId ?? "" })}`,
    },
  });
}

function targetOf(chat: NamedChat): string {
  const id = idsOf(chat).chat;
  if (chat.channel === "discord") return `${chat.isDirect ? "user" : "channel"}:${id}`;
  return chat.channel === "telegram" ? `telegram:${id}` : chat.peer;
}

/** A conversation that a tool or an earlier release began is known only by its reference. */
export async function addressFor(
  { gateway, checkpoints }: ChatContext,
  conversation: string,
): Promise<ChatAddress | undefined> {
  const { inbound, outbound } = checkpoints.of(conversation);
  if (inbound.address) return inbound.address;
  const listed = await addressOf(gateway, conversation, outbound.reference);
  const found = listed ? { ...listed, peer: listed.to } : chatNamed(conversation);
  if (!found) return undefined;
  const { channel, accountId = "default", peer, threadId } = found;
  const address = { channel, accountId, peer, threadId };
  checkpoints.change(conversation, { inbound: { address } });
  return address;
}

/** Whether `name`, as `findNamed` takes it, stands for `conversation`. Needs no gateway. */
export function isNameOf(checkpoints: Checkpoints, name: string, conversation: string): boolean {
  const [named, known] = [chatNamed(name), checkpoints.of(conversation).inbound.address ?? chatNamed(conversation)];
  return name === conversation || Boolean(named && known && isSameChat(named, known));
}

/** Makes a thread in the group or channel of a conversation. Gives the thread's session key, and the bot's account. */
export async function createThread(
  gateway: Gateway,
  { conversation: key, reference }: Chat,
  name: string,
  idempotencyKey: string,
): Promise<{ key: string; accountId?: string }> {
  const parent = placeOf(key);
  if (!parent) throw noThreadHere();
  const { channel, chat } = parent;
  const accountId = (await searchConversations(gateway, key, reference))[0]?.accountId;
  const to = targetOf({ channel, peer: chat, isDirect: false });
  const id = await createChannelThread(gateway, { channel, accountId, to, name, idempotencyKey });
  // To Discord a thread is a channel.
  const place = channel === "telegram" ? { channel, chat, thread: id } : { channel, chat: id };
  return { key: keyOfPlace(place, agentOfKey(key) ?? "main"), accountId };
}
