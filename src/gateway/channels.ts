/** Calls that reach the gateway's chat channels, such as Telegram and Discord. */
import * as z from "zod";
import { lenient, listOf, maybeString } from "../common/lenient.ts";
import type { Gateway } from "./gateway.ts";
import { GatewayRpcError } from "./link/frames.ts";
import { isInvalidRequest } from "./link/refusals.ts";
import { agentOfKey } from "./sessions/keys.ts";

const MOST_LISTED = 100;

const conversation = z.object({
  conversationRef: z.string(),
  channel: z.string(),
  accountId: z.string(),
  kind: z.string(),
  target: z.string(),
  threadId: maybeString,
});
const listed = z.object({ conversations: listOf(conversation) });

const addresses = z.object({ conversations: listOf(conversation.omit({ kind: true })) });

const createdThread = z.union([
  z.object({ topicId: z.union([z.number(), z.string()]) }).transform(({ topicId }) => String(topicId)),
  z.object({ thread: z.object({ id: z.string() }) }).transform(({ thread }) => thread.id),
]);

const receipt = z.object({ status: z.string(), messageId: maybeString });

const withId = z.object({ messageId: z.string(), channelId: maybeString });
/** As Telegram and Discord report it. */
const sentMessage = lenient(z.union([withId, z.object({ result: withId }).transform(({ result }) => result)]));

interface ChannelRequest {
  channel: string;
  accountId?: string;
  to: string;
  idempotencyKey: string;
}

/** Searches the conversations of the agent that owns `sessionKey`. */
export async function searchConversations(
  gateway: Gateway,
  sessionKey: string,
  query: string,
): Promise<z.infer<typeof conversation>[]> {
  const params = { agentId: agentOfKey(sessionKey), query, limit: MOST_LISTED };
  return (await gateway.call("conversations.list", params, listed)).conversations;
}

/** Sends by the channel's own address, which works before the gateway has a reference for the conversation. */
export async function sendToChannel(
  gateway: Gateway,
  request: ChannelRequest & { threadId?: string; sessionKey: string; message: string },
): Promise<void> {
  await gateway.call("send", request);
}

/** Gives the id of the new Telegram topic or Discord thread. */
export function createChannelThread(
  gateway: Gateway,
  { to, name, ...request }: ChannelRequest & { name: string },
): Promise<string> {
  const action = request.channel === "telegram"
    ? { action: "topic-create", params: { to, name } }
    : { action: "thread-create", params: { to, threadName: name } };
  return gateway.call("message.action", { ...request, ...action }, createdThread);
}

/** Throws only if a retry may help. A post that the chat will never accept gets the status `refused: <reason>`. */
export async function postToConversation(
  gateway: Gateway,
  sessionKey: string,
  { reference, operationId, text }: { reference?: string; operationId: string; text: string },
): Promise<z.infer<typeof receipt>> {
  const params = { agentId: agentOfKey(sessionKey), conversationRef: reference, operationId, message: text };
  try {
    return await gateway.call("conversations.send", params, receipt);
  } catch (error) {
    if (!isInvalidRequest(error)) throw error;
    return { status: `refused: ${error.message}` };
  }
}

export type Address = Omit<ChannelRequest, "idempotencyKey"> & { threadId?: string; agentId?: string };

/** The channel's own address of a conversation, direct chats included. */
export async function addressOf(gateway: Gateway, sessionKey: string, reference = ""): Promise<Address | undefined> {
  const agentId = agentOfKey(sessionKey);
  const params = { agentId, query: reference, limit: MOST_LISTED };
  const { conversations } = await gateway.call("conversations.list", params, addresses);
  const found = conversations.find(({ conversationRef }) => conversationRef === reference);
  return found &&
    { agentId, channel: found.channel, accountId: found.accountId, to: found.target, threadId: found.threadId };
}

/** A tap arrives as a message with `command` for its text, from whoever tapped. Telegram holds 64 bytes of it. */
export interface Button {
  label: string;
  command: string;
  style?: "success" | "danger";
}

/** A post whose `operationId` the gateway knows again only for some minutes, and not after a restart. */
interface DirectPost {
  operationId: string;
  text: string;
}

/** How the gateway took a call. If it gave no answer, the call throws. */
export interface Taken {
  refusal?: GatewayRpcError;
  messageId?: string;
  /** The address by which it can be edited, where the channel tells. */
  to?: string;
}

async function take(gateway: Gateway, method: string, params: object): Promise<Taken> {
  try {
    const { messageId, channelId } = await gateway.call(method, params, sentMessage) ?? {};
    return { messageId, to: channelId && `channel:${channelId}` };
  } catch (error) {
    if (!(error instanceof GatewayRpcError)) throw error;
    // The gateway has kept the post, and tries again by itself.
    return error.error.details?.code === "OUTBOUND_DELIVERY_QUEUED" ? {} : { refusal: error };
  }
}

/** Sends the bytes themselves, so the gateway may be on another machine. */
export function postFile(
  gateway: Gateway,
  address: Address,
  { operationId, text, name, bytes }: DirectPost & { name: string; bytes: Uint8Array },
): Promise<Taken> {
  const file = { buffer: bytes.toBase64(), filename: name, forceDocument: true };
  return take(gateway, "send", { ...address, ...file, message: text, idempotencyKey: operationId });
}

/** Discord edits by a channel's id, and that of a direct chat is told only in the answer to `postAsAction`. */
export const isEditable = ({ channel, to }: Address): boolean => channel !== "discord" || !to.startsWith("user:");

export function postAsAction(
  gateway: Gateway,
  { to, threadId, ...account }: Address,
  { operationId, text, buttons }: DirectPost & { buttons?: Button[][] },
): Promise<Taken> {
  const blocks = buttons?.map((row) => ({
    type: "buttons",
    // Unless they are reusable, a stranger's tap uses them up on Discord.
    buttons: row.map(({ command, ...looks }) => ({ ...looks, reusable: true, action: { type: "command", command } })),
  }));
  const params = { to, threadId, message: text, presentation: blocks && { blocks } };
  return take(gateway, "message.action", { ...account, action: "send", params, idempotencyKey: operationId });
}

export function editPost(
  gateway: Gateway,
  { to, threadId, ...account }: Address,
  { operationId, text, messageId }: DirectPost & { messageId: string },
): Promise<Taken> {
  return take(gateway, "message.action", {
    ...account,
    action: "edit",
    params: { to, threadId, messageId, message: text },
    // Otherwise the gateway edits only in the conversation of a running turn.
    conversationReadOrigin: "direct-operator",
    idempotencyKey: operationId,
  });
}
