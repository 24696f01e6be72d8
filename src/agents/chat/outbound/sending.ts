/** Hands a stored post to the gateway, and deals with what comes of it. Each step is safe to repeat after a crash. */
import { Buffer } from "node:buffer";
import {
  addressOf,
  editPost,
  isEditable,
  postAsAction,
  postFile,
  postToConversation,
  type Taken,
} from "../../../gateway/channels.ts";
import { isRetryable } from "../../../gateway/link/frames.ts";
import { withoutJoiners } from "../../../gateway/posts/escape.ts";
import { limitsOf, type Room } from "../../../gateway/posts/limits.ts";
import { codeBlock } from "../../../turn/markdown.ts";
import { wholeCharacters } from "../../../turn/text.ts";
import type { PostedFile } from "../../changes/changes.ts";
import type { ChatContext } from "../context.ts";
import { isResult, type Item, itemsOf, LONGEST_INLINE_CHARS, withoutRestOf } from "./backlog.ts";
import type { Outbound, Sending } from "./outbound.ts";
import { closedText } from "./requests.ts";
import { shortCode } from "./wording.ts";

/** A post that the gateway has queued would be overtaken by the next, so it is waited for, though not for ever. */
const LONGEST_QUEUED_MS = 30_000;
const QUEUED_POLL_MS = 250;

const MAY_BE_SEEN = ["sent", "queued", "unknown"];

const NO_ADDRESS = "The gateway lists no address for it.";

const REQUEST_LOST =
  "A permission request could not be posted. Answer it in an attached editor, or stop it with `/agent cancel`.";

export function roomOf({ config }: ChatContext, { channel }: Outbound): Room {
  return { ...limitsOf(channel), maxChars: config.maxChunkChars };
}

/** One try at a conversation's stored post. */
export class Attempt {
  readonly #outbound: Outbound;
  readonly #room: Room;

  constructor(
    private readonly context: ChatContext,
    private readonly conversation: string,
    private readonly post: Sending,
  ) {
    this.#outbound = context.checkpoints.of(conversation).outbound;
    this.#room = roomOf(context, this.#outbound);
  }

  /** Gives the time until the next step. */
  async make(): Promise<number> {
    const { file, edits } = this.post;
    if (file) await this.#sendFile(file);
    else if (edits) await this.#edit(edits);
    else if (await this.#needsAction()) await this.#sendAsAction();
    else return await this.#sendText();
    return 0;
  }

  async #needsAction(): Promise<boolean> {
    const { buttons, progress, isPlain } = this.post;
    if (isPlain) return false;
    if (buttons) return this.#room.buttons !== undefined;
    const address = progress && await this.#address();
    return address ? !isEditable(address) : false;
  }

  async #sendText(): Promise<number> {
    const { context: { gateway, log, plane: { store } }, conversation, post } = this;
    const { reference } = this.#outbound;
    const { status, messageId } = await postToConversation(gateway, conversation, { reference, ...post });
    const { queuedAt = store.now() } = post;
    if (status === "queued" && store.now() - queuedAt < LONGEST_QUEUED_MS) {
      if (!post.queuedAt) this.#keep({ ...post, queuedAt });
      return QUEUED_POLL_MS;
    }
    if (status !== "sent") log(`a post to ${conversation} is left as ${status}`);
    const isLost = !MAY_BE_SEEN.includes(status);
    if (isLost && post.kind === "request") this.#dropRequest();
    else if (isLost && isResult(post)) this.#sendAgainAsFile();
    else this.#posted({ messageId });
    return 0;
  }

  /** It goes as a reply, which is not sent again, so a chat that takes nothing is not tried for ever. */
  #sendAgainAsFile(): void {
    const file = { name: "answer.md", text: withoutJoiners(this.post.text) };
    const item: Item = { kind: "reply", text: "This could not be posted as text, and is attached.", file };
    this.#finish({ backlog: [item, ...this.#outbound.backlog] });
  }

  /**
   * A gateway that restarts in the midst of this call forgets its id, and may post twice. For a request that is better
   * than not at all, and its number keeps it from being answered twice.
   */
  async #sendAsAction(): Promise<void> {
    const { context: { gateway, log }, conversation, post } = this;
    const address = await this.#address();
    const taken = address && await postAsAction(gateway, address, post);
    if (taken && !taken.refusal) return this.#posted(taken, this.#buttoned(taken.messageId));
    const reason = taken?.refusal?.message ?? NO_ADDRESS;
    if (isRetryable(taken?.refusal)) throw taken.refusal;
    log(`a post goes to ${conversation} as plain text, without buttons. ${reason}`);
    this.#keep({ ...post, isPlain: true });
  }

  #buttoned(messageId: string | undefined): Partial<Outbound> {
    const { asks, askedBy, text } = this.post;
    if (!asks || !messageId || this.#room.buttons !== "removable") return {};
    return { buttoned: { askedBy, messageId, text: closedText(text, asks) } };
  }

  /** The steps of an edit that is refused begin a new message, since the old one may have been deleted. */
  async #edit(messageId: string): Promise<void> {
    const { context: { gateway, log }, conversation, post } = this;
    const address = await this.#address();
    const to = post.progress && this.#outbound.progress?.to;
    const taken = address && await editPost(gateway, { ...address, to: to ?? address.to }, { ...post, messageId });
    if (taken && !taken.refusal) return this.#posted({ messageId, to });
    log(`a message in ${conversation} is not edited. ${taken?.refusal?.message ?? NO_ADDRESS}`);
    this.#finish(post.added ? { progress: undefined, backlog: [...post.added, ...this.#outbound.backlog] } : {});
  }

  /** The gateway forgets a file's id when it restarts. So a file is sent once at most, and a doubt is told to the chat. */
  async #sendFile(file: PostedFile): Promise<void> {
    const { context: { gateway }, post } = this;
    if (post.attempted) return this.#giveUp(file, "may not have arrived, as the connection to the gateway was lost");
    const address = await this.#address();
    if (!address) return this.#giveUp(file, "could not be sent, as the gateway lists no address for this chat");
    this.#keep({ ...post, attempted: true });
    const bytes = Buffer.from(file.text, file.encoding);
    const { refusal } = await postFile(gateway, address, { ...post, name: file.name, bytes });
    if (!refusal) return this.#posted({});
    const reason = `could not be sent (${shortCode(refusal.message)})`;
    if (!isRetryable(refusal)) return this.#giveUp(file, reason);
    this.#keep(post);
    throw refusal;
  }

  #giveUp(file: PostedFile, reason: string): void {
    if (this.post.kind === "request" && !this.post.attempted) return this.#dropRequest();
    this.#finish({ backlog: [...inPlaceOf(this.post, file, reason, this.#room), ...this.#outbound.backlog] });
  }

  /** The rest of a request that has lost a piece would invite an answer to what no one has seen. */
  #dropRequest(): void {
    const notice = itemsOf("reply", REQUEST_LOST, this.#room);
    this.#finish({ backlog: [...notice, ...withoutRestOf(this.post, this.#outbound.backlog)] });
  }

  #address() {
    return addressOf(this.context.gateway, this.conversation, this.#outbound.reference);
  }

  /** Any post but a reply ends the progress message, so that later steps come below what came before them. */
  #posted({ messageId, to }: Taken, more?: Partial<Outbound>): void {
    const { kind, asks, progress } = this.post;
    const editable = progress && messageId && this.#room.edits ? { ...progress, messageId, to } : undefined;
    this.#finish({
      ...more,
      progress: kind === "reply" ? this.#outbound.progress : editable,
      ...asks && { asked: { seq: asks, messageId, at: this.context.plane.store.now() } },
    });
  }

  #keep(sending: Sending): void {
    this.context.checkpoints.change(this.conversation, { outbound: { sending } });
  }

  /** A post counts from when it was taken, which after an outage is long after it was chosen. */
  #finish(more: Partial<Outbound>): void {
    const { checkpoints, plane: { store } } = this.context;
    const sentAt = [...this.#outbound.sentAt.slice(0, -1), store.now()];
    checkpoints.change(this.conversation, { outbound: { ...more, sending: undefined, sentAt } });
  }
}

/** Only a refused file is known not to be in the chat, so only its text is posted. */
function inPlaceOf(post: Sending, { name, text }: PostedFile, reason: string, room: Room): Item[] {
  const { kind, attempted, isCopy } = post;
  const notice = `${shortCode(name)} ${reason}.`;
  if (attempted || isCopy) return itemsOf(kind === "request" ? kind : "reply", notice, room);
  const start = wholeCharacters(text.slice(0, LONGEST_INLINE_CHARS));
  const intro = start === text ? "It holds:" : `Its first ${start.length} of ${text.length} characters:`;
  const body = name.endsWith(".md") ? start : codeBlock(start);
  // As progress it would be made a file again.
  return itemsOf(kind === "words" ? "answer" : kind, `${notice} ${intro}\n\n${body}`, room);
}
