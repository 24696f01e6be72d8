/** The part of OpenClaw's plugin API that concerns a chat's messages. */
import type { Api } from "../host.ts";

export interface GatewayConfig {
  commands?: { ownerAllowFrom?: (string | number)[] };
  acp?: { enabled?: boolean; backend?: string };
  plugins?: { entries?: Record<string, { enabled?: boolean }> };
}

export interface DispatchEvent {
  sessionKey?: string;
  ctx: {
    Provider?: string;
    OriginatingChannel?: string;
    AccountId?: string;
    From?: string;
    To?: string;
    ChatType?: string;
    MessageThreadId?: string | number;
    CommandTargetSessionKey?: string;
    SenderId?: string;
    SenderE164?: string;
    MessageSid?: string;
    Timestamp?: number;
    rawText?: string;
    BodyForAgent?: string;
    BotUsername?: string;
    WasMentioned?: boolean;
    ExplicitlyMentionedBot?: boolean;
    ForwardedFrom?: string;
    ReplyToId?: string;
    ReplyToBody?: string;
    InputProvenance?: { kind: string };
    media?: unknown[];
  };
}

export interface Dispatch {
  dispatcher: { sendFinalReply(reply: { text: string }): boolean; getQueuedCounts(): unknown };
  recordProcessed(outcome: "completed", details: { reason: string }): void;
  markIdle(reason: string): void;
}

export interface ReceivedEvent {
  from: string;
  content: string;
  timestamp?: number;
  threadId?: string | number;
  messageId?: string;
  senderId?: string;
  sessionKey?: string;
  metadata?: { provider?: string; senderE164?: string };
}

export type Claim = { handled: true; queuedFinal: boolean; counts: unknown };

export type ChatApi = Pick<Api, "registerGatewayMethod"> & {
  runtime: Pick<Api["runtime"], "state"> & { config: { current(): GatewayConfig } };
  /** Runs before the gateway's commands and its agent. They get the message unless it is claimed, also if this throws. */
  on(
    hook: "reply_dispatch",
    handler: (event: DispatchEvent, dispatch: Dispatch) => Promise<Claim | undefined>,
    options: { priority: number },
  ): void;
  on(
    hook: "message_received",
    handler: (event: ReceivedEvent, where: { channelId: string; accountId?: string }) => void,
  ): void;
};

/** Ends the gateway's work on a message, with `text` as its answer if there is one. */
export function claimed({ dispatcher, recordProcessed, markIdle }: Dispatch, text?: string): Claim {
  const queuedFinal = text !== undefined && dispatcher.sendFinalReply({ text });
  recordProcessed("completed", { reason: "claw-acp" });
  markIdle("message_completed");
  return { handled: true, queuedFinal, counts: dispatcher.getQueuedCounts() };
}
