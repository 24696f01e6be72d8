/** Finds the gateway's reference for a place in a chat, and makes new threads. */
import * as z from "zod";
import { Failure } from "../../common/errors.ts";
import type { Gateway } from "../../gateway/gateway.ts";
import { listSessions } from "../../gateway/sessions/directory.ts";
import { agentOfKey, defaultAgentOf } from "../../gateway/sessions/keys.ts";
import { listOf, maybeString } from "../../common/lenient.ts";
import { bindablePlace, isKeyOf, keyOfPlace, type Place } from "./places.ts";

const GREETING = "Connecting a coding agent to this conversation…";
const MOST_LISTED = 100;

const listed = z.object({
  conversations: listOf(z.object({
    conversationRef: z.string(),
    channel: z.string(),
    accountId: z.string(),
    kind: z.enum(["group", "channel"]),
    target: z.string(),
    threadId: maybeString,
  })),
});

const madeThread = z.union([
  z.object({ topicId: z.union([z.number(), z.string()]) }).transform(({ topicId }) => String(topicId)),
  z.object({ thread: z.object({ id: z.string() }) }).transform(({ thread }) => thread.id),
]);

const targetOf = ({ channel, chat, thread }: Place) =>
  channel === "telegram" ? `telegram:${chat}` : `channel:${thread ?? chat}`;

async function search(gateway: Gateway, key: string, query: string) {
  const params = { agentId: agentOfKey(key), query, limit: MOST_LISTED };
  return (await gateway.call("conversations.list", params, listed)).conversations;
}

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
    (await search(gateway, key, channel === "telegram" ? chat : thread ?? chat)).find((each) => {
      const [, id, topic = each.threadId] = each.target.match(/(-?\d+)(?::topic:(\d+))?$/) ?? [];
      const isHere = channel === "telegram" ? id === chat && topic === thread : (topic ?? id) === (thread ?? chat);
      return isHere && each.channel === channel && each.accountId === (accountId ?? each.accountId);
    })?.conversationRef;

  const known = await find();
  if (known) return known;
  await gateway.call("send", {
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

/** Makes a thread in the chat of the conversation `key`. Gives the thread's session key, and the bot's account. */
export async function createThread(
  gateway: Gateway,
  { key, reference }: { key: string; reference: string },
  name: string,
  idempotencyKey: string,
): Promise<{ key: string; accountId?: string }> {
  const { channel, chat } = bindablePlace(key);
  const accountId = (await search(gateway, key, reference))[0]?.accountId;
  const to = targetOf({ channel, chat });
  const request = channel === "telegram"
    ? { action: "topic-create", params: { to, name } }
    : { action: "thread-create", params: { to, threadName: name } };
  const id = await gateway.call("message.action", { channel, accountId, ...request, idempotencyKey }, madeThread);
  // To Discord a thread is a channel.
  const place = channel === "telegram" ? { channel, chat, thread: id } : { channel, chat: id };
  return { key: keyOfPlace(place, agentOfKey(key) ?? "main"), accountId };
}
