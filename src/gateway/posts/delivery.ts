/** The two ways in which an answer reaches a chat. */
import * as z from "zod";
import { Failure, messageOf } from "../../common/errors.ts";
import { listOf, maybeBoolean } from "../../common/lenient.ts";
import { hasScope } from "../dialect.ts";
import type { Gateway } from "../gateway.ts";
import { isRetryable } from "../link/frames.ts";
import { agentOfKey } from "../sessions/keys.ts";
import { unlessRefused } from "../link/refusals.ts";
import { split } from "./blocks.ts";
import { escapePost } from "./escape.ts";

export interface Delivery {
  channel: string;
  /** The chat, in the channel's own form of address. */
  to: string;
  /** Only the gateway can post once the bridge has gone. But it obeys directives in the answer, and reports no failure. */
  by: "bridge" | "gateway";
}

/** Under Discord's limit, so that the gateway does not cut a post in the midst of its code. */
const LONGEST_POST = 1_800;

const channelsStatus = z.object({
  channelAccounts: z.record(z.string(), listOf(z.object({ enabled: maybeBoolean, configured: maybeBoolean }))),
});

const knownChats = z.object({ conversations: listOf(z.object({ target: z.string() })) });

const FIRST_POST = "claw-acp will post an answer here.";

/** Trying an address takes a post, which one bridge makes once. */
const checked = new WeakSet<Delivery>();

export const chatOf = ({ channel, to }: Delivery): string => `${channel}:${to}`;

/** Throws what can be known beforehand. A post by the gateway fails in silence, so its address is checked too. */
export async function checkDelivery(gateway: Gateway, delivery: Delivery, sessionKey: string): Promise<void> {
  if (delivery.by === "gateway" && !hasScope(await gateway.ready(), "operator.admin")) {
    throw new Failure(
      "failed",
      "With --detach or --on-close keep, --deliver takes the scope operator.admin, which this device lacks.",
      "Ask the gateway's owner to grant it, or leave out one of the two flags.",
    );
  }
  await checkChannel(gateway, delivery.channel);
  if (delivery.by !== "gateway" || checked.has(delivery)) return;
  if (!await isKnownChat(gateway, delivery, sessionKey)) await tryAddress(gateway, delivery, sessionKey);
  checked.add(delivery);
}

async function checkChannel(gateway: Gateway, channel: string): Promise<void> {
  const { channelAccounts } = await gateway.call("channels.status", {}, channelsStatus);
  const usable = Object.entries(channelAccounts)
    .filter(([, accounts]) => accounts.some(({ enabled, configured }) => enabled !== false && configured !== false))
    .map(([name]) => name);
  if (usable.includes(channel)) return;
  throw new Failure(
    "invalid",
    `The gateway has no channel "${channel}" to deliver to, so the prompt was not sent.`,
    usable.length > 0 ? `Give --deliver one of: ${usable.join(", ")}.` : "Set one up in OpenClaw, or drop --deliver.",
  );
}

/** The gateway lists the chats that its configuration names, and those in which it has had a message. */
async function isKnownChat(gateway: Gateway, delivery: Delivery, sessionKey: string): Promise<boolean> {
  const { channel, to } = delivery;
  const params = { agentId: agentOfKey(sessionKey), channel, query: to };
  const known = await unlessRefused(gateway.call("conversations.list", params, knownChats));
  return known?.conversations.some(({ target }) => target === to || target === chatOf(delivery)) ?? false;
}

/** The gateway has no dry run: whether a chat exists, and takes the bot's posts, shows only in a post. */
async function tryAddress(gateway: Gateway, delivery: Delivery, sessionKey: string): Promise<void> {
  try {
    await postAnswer(gateway, delivery, { sessionKey, turnId: `${sessionKey} ${chatOf(delivery)}`, text: FIRST_POST });
  } catch (error) {
    if (isRetryable(error)) throw error;
    const reason = `The gateway cannot post to ${chatOf(delivery)}, so the prompt was not sent. ${messageOf(error)}`;
    throw new Failure("invalid", reason, "Check the chat's address, and that the bot is in it.", { cause: error });
  }
}

/** The fields of `chat.send` with which the gateway posts the run's last answer. */
export function routeOf(delivery: Delivery | undefined): object | undefined {
  if (delivery?.by !== "gateway") return undefined;
  return { deliver: true, originatingChannel: delivery.channel, originatingTo: delivery.to };
}

/** Safe to repeat: the gateway knows each piece by its key. */
export async function postAnswer(
  gateway: Gateway,
  { channel, to }: Delivery,
  { sessionKey, turnId, text }: { sessionKey: string; turnId: string; text: string },
): Promise<void> {
  // Given the session's key, the gateway would store the answer in it a second time.
  const address = { channel, to, agentId: agentOfKey(sessionKey) };
  for (const [index, piece] of split(text, LONGEST_POST).entries()) {
    await gateway.call("send", { ...address, message: escapePost(piece), idempotencyKey: `${turnId}:post:${index}` });
  }
}
