/** The two ways in which an answer reaches a chat. */
import * as z from "zod";
import { Failure } from "../../common/errors.ts";
import { listOf, maybeBoolean } from "../../common/lenient.ts";
import { hasScope } from "../dialect.ts";
import type { Gateway } from "../gateway.ts";
import { agentOfKey } from "../sessions/keys.ts";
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

export const chatOf = ({ channel, to }: Delivery): string => `${channel}:${to}`;

/** Throws what can be known beforehand. Whether the chat exists shows only in a post. */
export async function checkDelivery(gateway: Gateway, { channel, by }: Delivery): Promise<void> {
  if (by === "gateway" && !hasScope(await gateway.ready(), "operator.admin")) {
    throw new Failure(
      "failed",
      "With --detach or --on-close keep, --deliver takes the scope operator.admin, which this device lacks.",
      "Ask the gateway's owner to grant it, or leave out one of the two flags.",
    );
  }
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
