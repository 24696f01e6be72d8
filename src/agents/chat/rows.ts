/** A chat session's stored rows, as far as they show who said what and which calls are open. */
import * as z from "zod";
import { lenient, listOf, maybeBoolean, maybeString } from "../../common/lenient.ts";
import { receivedFiles, withoutFileText } from "../../gateway/files/received.ts";
import type { Gateway } from "../../gateway/gateway.ts";
import { REPORT_PROVENANCE } from "../../gateway/sessions/reports.ts";
import { readTranscript } from "../../gateway/sessions/transcript.ts";

/** Where in a chat a message was written, and by whom. */
export interface ChatOrigin {
  /** As `<channel>:<sender id>`. */
  sender: string;
  /** The gateway's reference for the conversation, to which an answer can be posted. */
  reference: string;
  messageId?: string;
}

const texts = listOf(z.object({ type: z.literal("text"), text: z.string() }));

export const userRow = z.object({
  role: z.literal("user"),
  content: z.union([z.string(), texts.transform((blocks) => blocks.map(({ text }) => text).join("\n"))]),
  timestamp: z.number().catch(0),
  idempotencyKey: maybeString,
  provenance: lenient(z.object({ kind: z.string(), sourceTool: maybeString })),
  __openclaw: z.object({
    id: maybeString,
    senderId: maybeString,
    senderIsOwner: maybeBoolean,
    media: lenient(receivedFiles),
    transport: lenient(z.object({ channel: z.string(), conversationRef: z.string(), messageId: maybeString })),
  }).catch({}),
}).transform(({ role, content, timestamp, idempotencyKey, provenance, __openclaw: meta }) => {
  // The gateway also writes user rows of its own, as for a heartbeat or another session's message.
  const isPerson = !provenance || provenance.kind === "external_user";
  const { transport, senderId, media: files = [] } = meta;
  const origin: ChatOrigin | undefined = isPerson && transport && senderId
    ? {
      sender: `${transport.channel}:${senderId}`,
      reference: transport.conversationRef,
      messageId: transport.messageId,
    }
    : undefined;
  return {
    role,
    key: idempotencyKey ?? meta.id ?? String(timestamp),
    text: files.length > 0 ? withoutFileText(content) : content,
    writtenAt: timestamp,
    files,
    /** Our own word to the gateway's agent of how a run ended. */
    isReport: provenance?.sourceTool === REPORT_PROVENANCE.sourceTool,
    isOwner: isPerson && meta.senderIsOwner === true,
    origin,
  };
});

const assistantRow = z.object({
  role: z.literal("assistant"),
  // The gateway's copy of a post that was sent to the chat. It may fall within a turn, and ends none.
  model: maybeString.refine((model) => model !== "delivery-mirror"),
  content: listOf(z.object({
    type: z.literal("toolCall"),
    id: z.string(),
    name: z.string(),
    arguments: z.unknown().optional(),
  })),
  timestamp: z.number().catch(0),
}).transform(({ content, ...rest }) => ({ ...rest, calls: content }));

const resultRow = z.object({ role: z.literal("toolResult"), toolCallId: z.string() });

export const chatRows = listOf(z.union([userRow, assistantRow, resultRow]));

export type UserChatRow = z.infer<typeof userRow>;
export type ChatRow = z.infer<typeof chatRows>[number];

export const isUserRow = (row: ChatRow): row is UserChatRow => row.role === "user";

export async function readChatRows(
  gateway: Gateway,
  key: string,
  enough: (rows: ChatRow[]) => boolean,
): Promise<ChatRow[]> {
  const { rows } = await readTranscript(gateway, key, { isEnough: (rows) => enough(chatRows.parse(rows)) });
  return chatRows.parse(rows);
}
