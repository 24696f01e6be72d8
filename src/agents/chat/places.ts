/**
 * The names of conversations. A group or thread of Telegram or Discord is named by its session key. Other chats may
 * share a key, so the gateway's reference is added to it: one person's outcome must not go to another.
 * @module
 */
import { type ChatAddress, placeName } from "../../plugin/inbox/protocol.ts";

/** A conversation, with the gateway's reference for it, to which a post can be sent. */
export interface Chat {
  conversation: string;
  reference: string;
}

/** A group or channel that can have threads, or a thread of one. Its session key is its own. */
export interface ChatPlace {
  channel: "telegram" | "discord";
  chat: string;
  thread?: string;
}

const PEERS = [
  ["telegram", /^telegram:(?:group:)?(-\d+)(?::topic:(\d+))?$/],
  ["discord", /^discord:(?:channel:)?(\d+)(?::thread:(\d+))?$/],
] as const;

/** `name` is a session key, or `<channel>:<peer>`. */
export function placeOf(name: string): ChatPlace | undefined {
  const peer = name.trim().toLowerCase().replace(/^agent:[^:]+:/, "");
  for (const [channel, form] of PEERS) {
    const [, chat, thread] = peer.match(form) ?? [];
    if (chat) return { channel, chat, thread };
  }
}

/** A conversation as a user names it, which says nothing of the bot's account. */
export interface NamedChat extends Omit<ChatAddress, "accountId"> {
  accountId?: string;
  isDirect: boolean;
}

const NAME = /^(?:agent:[^:]+:)?(?!agent:)([a-z][\w-]*):(.+?)(?::(?:topic|thread):([^:]+))?$/i;

/** `name` is a session key that names its chat, or `<channel>:<peer>`. */
export function chatNamed(name: string): NamedChat | undefined {
  const [, channel, peer = "", threadId] = name.trim().match(NAME) ?? [];
  if (!channel) return undefined;
  const isDirect = /^(direct|dm|user):/.test(peer) || /^telegram:\d/i.test(`${channel}:${peer}`);
  return { channel: channel.toLowerCase(), peer, threadId, isDirect };
}

/** Whichever of the bot's accounts they are of. */
export function isSameChat(one: Omit<ChatAddress, "accountId">, other: Omit<ChatAddress, "accountId">): boolean {
  return placeName({ ...one, accountId: "" }) === placeName({ ...other, accountId: "" });
}

export function keyOfPlace({ channel, chat, thread }: ChatPlace, agentId: string): string {
  const [kind, part] = channel === "telegram" ? ["group", "topic"] : ["channel", "thread"];
  return `agent:${agentId}:${channel}:${kind}:${chat}${thread ? `:${part}:${thread}` : ""}`;
}

export function conversationOf(sessionKey: string, reference: string): string {
  return placeOf(sessionKey) ? sessionKey : `${sessionKey}#${reference}`;
}

export function sessionKeyOf(conversation: string): string {
  return conversation.replace(/#conv_\w+$/, "");
}
