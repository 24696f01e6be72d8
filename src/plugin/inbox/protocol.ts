/** What `agents serve` and the plugin's inbox say to each other. Both sides import this, and it imports nothing. */

/** Raised when either side could no longer work with the other's older form. */
export const INBOX_PROTOCOL = 1;

/** In the gateway's state folder. */
export const INBOX_FILE = "claw-acp-inbox.json";

export const EXCHANGE = "claw-acp.inbox";
/** Tells a server that a message waits. */
export const WAITING_EVENT = "plugin.claw-acp.waiting";

/** A server asks at least this often, which shows that it is there. */
export const EXCHANGE_MS = 5_000;
/** A control word that has waited longer is no longer expected to act. */
export const CONTROL_LIFE_MINUTES = 10;

export const CONTROL = /^\s*\/(?:agent|acp)(?:@\w+)?(?:\s+|$)/i;
export const YES_OR_NO = /^\s*(?:(yes)|no)[.!]*\s*$/i;
export const SPAWN = new RegExp(`${CONTROL.source}(?:spawn|resume)\\b`, "i");

/** The gateway takes each of these for its own stop, and passes it to no one. */
const STOP_WORDS = [
  String.raw`/stop(?:@\w+)?|(?:please |openclaw )?stop`,
  "stop (?:please|openclaw|(?:the )?agent|(?:current )?(?:action|run)|doing anything|(?:don['’]?t|do not) do anything)",
  "abort|halt|interrupt|esc|exit|do not do that",
  "stopp|anhalten|aufhören|hoer auf|arr[eê]te|det[eé]n|detente|pare",
  "стоп|останови(?:сь|ть)?|прекрати|停止|停下来|暂停|やめて|止めて|रुको|توقف",
];
export const STOP = new RegExp(String.raw`^\s*(?:${STOP_WORDS.join("|")})[\p{P}\s]*$`, "iu");

/** Where a chat is. `peer` may have the prefixes and the topic that the gateway writes into its addresses. */
export interface ChatAddress {
  channel: string;
  accountId: string;
  peer: string;
  threadId?: string;
}

/** The chat's own id, and its thread's. To Discord a thread is a channel. */
export function idsOf({ channel, peer, threadId }: Omit<ChatAddress, "accountId">): { chat: string; thread?: string } {
  const [chat = "", thread = threadId] = (peer.startsWith(`${channel}:`) ? peer.slice(channel.length + 1) : peer)
    .replace(/^(?:user|channel|group|room|direct|dm):/, "").split(":topic:");
  return channel === "discord" ? { chat: thread ?? chat } : { chat, thread };
}

/** One name for all the ways to write an address. Session keys will not do, since direct chats share one. */
export function placeName(address: ChatAddress): string {
  const { chat, thread } = idsOf(address);
  return [address.channel, address.accountId, chat, thread].filter(Boolean).join(" ").toLowerCase();
}

export interface InboxMessage {
  /** The same for every copy of one message, in any inbox. */
  id: string;
  address: ChatAddress;
  isDirect: boolean;
  sessionKey: string;
  /** As `<channel>:<sender id>`. */
  sender: string;
  isOwner: boolean;
  /** The chat's own number for it. */
  messageId?: string;
  writtenAt: number;
  text: string;
  /** Someone else wrote some or all of `text`. */
  isForwarded: boolean;
  /** The number and the text of the message that it replies to. */
  replyToId?: string;
  quoted?: string;
  /** The gateway's records of its files. */
  media: unknown[];
}

/** Says all that a server wants and has done, so it is safe to repeat. */
export interface Exchange {
  protocol: number;
  serverId: string;
  /** The places of which it takes every message. */
  bound: string[];
  /** The places in which it waits for a yes or a no. */
  asking: string[];
  /** The messages that need no longer be kept. */
  done: string[];
}

export interface Exchanged {
  /** Oldest first. Each comes again until it is done. */
  messages: (InboxMessage & { ageMs: number })[];
  /** The places that are bound to other servers, which are running. */
  foreign: string[];
}
