/** Calls the inbox of claw-acp's plugin, and says what to do where it is missing or unfit. */
import * as z from "zod";
import { Failure } from "../../common/errors.ts";
import { EXCHANGE, type Exchange, INBOX_PROTOCOL } from "../../plugin/inbox/protocol.ts";
import { receivedFiles } from "../files/received.ts";
import type { Gateway } from "../gateway.ts";
import { isFinalRefusal } from "../link/refusals.ts";
import { readStatus } from "./status.ts";

const INSTALL = 'Start "claw-acp agents serve" with --configure-gateway, or run "claw-acp plugin install" on its host.';

const message = z.object({
  id: z.string(),
  address: z.object({ channel: z.string(), accountId: z.string(), peer: z.string(), threadId: z.string().optional() }),
  isDirect: z.boolean(),
  sessionKey: z.string(),
  sender: z.string(),
  isOwner: z.boolean(),
  messageId: z.string().optional(),
  writtenAt: z.number(),
  ageMs: z.number(),
  text: z.string(),
  isForwarded: z.boolean(),
  replyToId: z.string().optional(),
  quoted: z.string().optional(),
  media: receivedFiles,
}).transform(({ media, ...rest }) => ({ ...rest, files: media }));

const exchanged = z.object({ messages: z.array(message), foreign: z.array(z.string()) });

/** `receivedAt` is when the plugin got it, by the server's clock. */
export type Message = Omit<z.infer<typeof message>, "ageMs"> & { receivedAt: number };

export async function exchangeWithInbox(
  gateway: Gateway,
  exchange: Omit<Exchange, "protocol">,
): Promise<z.infer<typeof exchanged>> {
  try {
    return await gateway.call(EXCHANGE, { ...exchange, protocol: INBOX_PROTOCOL }, exchanged);
  } catch (error) {
    if (!isFinalRefusal(error)) throw error;
    const found = await readStatus(gateway);
    if (!found) throw new Failure("failed", "The gateway lacks claw-acp's plugin, which chats need.", INSTALL);
    const reason = `The gateway's plugin, from claw-acp ${found.version}, does not serve this server's chats`;
    throw new Failure("failed", `${reason} (${error.error.message}).`, INSTALL);
  }
}
