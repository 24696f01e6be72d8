import type { Check } from "../../check.ts";
import type { Binder } from "../binding/binder.ts";
import type { ChatContext } from "../context.ts";
import type { Attachments } from "./attachments.ts";
import type { Message } from "./rows.ts";

/** What it takes to act on a chat's messages. */
export interface InboundContext extends ChatContext {
  binder: Binder;
  attachments: Attachments;
  checks(): Promise<Check[]>;
}

/** A message from someone who is heard. */
export interface ChatRequest {
  conversation: string;
  reference: string;
  message: Message;
  /** Makes its command act once. */
  key: string;
}
