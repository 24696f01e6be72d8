/** What is stored of the posts to one conversation. */
import type { Moment } from "../inbound/control_words.ts";
import type { Item } from "./backlog.ts";
import type { Progress } from "./progress.ts";
import type { Outbox } from "./projector.ts";

export interface Post extends Item {
  /** What it shows, if it is the progress message. */
  progress?: Progress;
  /** The message whose text it replaces. */
  edits?: string;
  /** The steps that this edit adds. */
  added?: Item[];
}

/** A post that may have reached the gateway, so that its text, now escaped, must not change. */
export interface Sending extends Post {
  /** The gateway posts text once for an id, however often it is asked. */
  operationId: string;
  queuedAt?: number;
  /** Its file has been handed to the gateway. */
  attempted?: true;
  /** The gateway has refused it as an action, which buttons need. */
  isPlain?: true;
}

export interface Outbound extends Outbox {
  /** The gateway's reference for the conversation. */
  reference?: string;
  channel?: string;
  sending?: Sending;
  /** The message that the next steps are added to, and its address if the conversation's does not serve. */
  progress?: Progress & { messageId: string; to?: string };
  /** When the latest posts were made. */
  sentAt: number[];
  /** The latest request that was posted. */
  asked?: Moment & { seq: number };
}
