/** Finds the gateway's reference for a place in a chat, and makes new threads. */
import { Failure } from "../../../common/errors.ts";
import { createChannelThread, searchConversations, sendToChannel } from "../../../gateway/channels.ts";
import type { Gateway } from "../../../gateway/gateway.ts";
import { listSessions } from "../../../gateway/sessions/directory.ts";
import { agentOfKey, defaultAgentOf } from "../../../gateway/sessions/keys.ts";
import { bindablePlace, type Chat, type ChatPlace, isKeyOf, keyOfPlace } from "../places.ts";

const GREETING = "Connecting a coding agent to this conversation…";

const targetOf = ({ channel, chat, thread }: ChatPlace) =>
  channel === "telegram" ? `telegram:${chat}` : `channel:${thread ?? chat}`;

/** A `<channel>:<peer>` belongs to the agent that has served it, or else to the gateway's default agent. */
export async function sessionKeyFor(gateway: Gateway, name: string): Promise<string> {
  const place = bindablePlace(name);
  const named = agentOfKey(name.trim().toLowerCase());
  if (named) return keyOfPlace(place, named);
  const known = (await listSessions(gateway)).find(({ key }) => isKeyOf(place, key));
  return known?.key ?? keyOfPlace(place, defaultAgentOf(await gateway.ready()));
}

/** The gateway has a reference only for a place where something was said, so a silent one is greeted first. */
export async function referenceFor(gateway: Gateway, key: string, accountId?: string): Promise<string> {
  const place = bindablePlace(key);
  const { channel, chat, thread } = place;
  const find = async () =>
    (await searchConversations(gateway, key, channel === "telegram" ? chat : thread ?? chat)).find((each) => {
      const [, id, topic = each.threadId] = each.target.match(/(-?\d+)(?::topic:(\d+))?$/) ?? [];
      const isHere = channel === "telegram" ? id === chat && topic === thread : (topic ?? id) === (thread ?? chat);
      return isHere && each.channel === channel && each.accountId === (accountId ?? each.accountId);
    })?.conversationRef;

  const known = await find();
  if (known) return known;
  await sendToChannel(gateway, {
    ...{ channel, accountId, to: targetOf(place), threadId: channel === "telegram" ? thread : undefined },
    ...{ sessionKey: key, message: GREETING, idempotencyKey: `greeting ${key}` },
  });
  const greeted = await find();
  if (greeted) return greeted;
  throw new Failure(
    "not_found",
    `The gateway lists no conversation for ${key}.`,
    "Write a message there, and try again.",
  );
}

/** Makes a thread in the group or channel of a conversation. Gives the thread's session key, and the bot's account. */
export async function createThread(
  gateway: Gateway,
  { conversation: key, reference }: Chat,
  name: string,
  idempotencyKey: string,
): Promise<{ key: string; accountId?: string }> {
  const { channel, chat } = bindablePlace(key);
  const accountId = (await searchConversations(gateway, key, reference))[0]?.accountId;
  const to = targetOf({ channel, chat });
  const id = await createChannelThread(gateway, { channel, accountId, to, name, idempotencyKey });
  // To Discord a thread is a channel.
  const place = channel === "telegram" ? { channel, chat, thread: id } : { channel, chat: id };
  return { key: keyOfPlace(place, agentOfKey(key) ?? "main"), accountId };
}
