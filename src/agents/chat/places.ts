/**
 * The names of conversations. A group, topic, channel or thread is named by its session key. Direct chats may share one
 * key, so the gateway's reference for the chat is added to it: one person's outcome must not go to another.
 * @module
 */
import { Failure } from "../../common/errors.ts";
import { agentOfKey } from "../../gateway/sessions/keys.ts";

/** A conversation, with the gateway's reference for it, to which a post can be sent. */
export interface Chat {
  conversation: string;
  reference: string;
}

/** A conversation that can be bound. */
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

export function bindablePlace(name: string): ChatPlace {
  const place = placeOf(name);
  if (place) return place;
  const isDirect = /^telegram:\d|:(main$|direct:|dm:|user:)/i.test(name.trim());
  throw new Failure(
    "invalid",
    isDirect ? "A direct chat cannot be bound." : `"${name}" is not a conversation that can be bound.`,
    "Name a Telegram group or topic (telegram:-100123:topic:7), or a Discord channel or thread (discord:<id>).",
  );
}

export function keyOfPlace({ channel, chat, thread }: ChatPlace, agentId: string): string {
  const [kind, part] = channel === "telegram" ? ["group", "topic"] : ["channel", "thread"];
  return `agent:${agentId}:${channel}:${kind}:${chat}${thread ? `:${part}:${thread}` : ""}`;
}

/** Whether `key` is the session key of `place`, under any of the gateway's agents. */
export function isKeyOf(place: ChatPlace, key: string): boolean {
  return key === keyOfPlace(place, agentOfKey(key) ?? "");
}

export function conversationOf(sessionKey: string, reference: string): string {
  return placeOf(sessionKey) ? sessionKey : `${sessionKey}#${reference}`;
}

export function sessionKeyOf(conversation: string): string {
  return conversation.replace(/#conv_\w+$/, "");
}
