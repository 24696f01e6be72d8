/** The form of the inbox's file. No I/O. */
import { type Fields, isFields } from "../../common/merged.ts";
import type { InboxMessage } from "./protocol.ts";

export interface Kept {
  message: InboxMessage;
  receivedAt: number;
  /** Absent until the first server asks, where any may have it. */
  serverId?: string;
}

/** By place, its server. */
export type Owners = Record<string, string>;

export interface Stored {
  bound: Owners;
  asking: Owners;
  waiting: Kept[];
}

/** A name that ends in "?" may be absent. */
const has = (value: unknown, type: "string" | "number" | "boolean", names: string): value is Fields =>
  isFields(value) && names.split(" ").every((name) => {
    const found = typeof value[name.replace("?", "")];
    return found === type || (found === "undefined" && name.endsWith("?"));
  });

const isMessage = (message: unknown) =>
  has(message, "string", "id sessionKey sender text messageId? replyToId? quoted?") &&
  has(message, "boolean", "isDirect isOwner isForwarded") && has(message, "number", "writtenAt") &&
  has(message.address, "string", "channel accountId peer threadId?");

const isKept = (kept: unknown) =>
  has(kept, "number", "receivedAt") && has(kept, "string", "serverId?") && isMessage(kept.message);

const areOwners = (owners: unknown) => isFields(owners) && Object.values(owners).every((id) => typeof id === "string");

/** Throws for any other form, since one message that a server cannot read would keep all from it. */
export function storedIn(text: string): Stored {
  const { bound, asking, waiting } = JSON.parse(text);
  if (areOwners(bound) && areOwners(asking) && Array.isArray(waiting) && waiting.every(isKept)) {
    return { bound, asking, waiting };
  }
  throw new Error("The inbox's file is damaged.");
}
