/**
 * The server's end of the plugin's inbox: tells it what is bound, and sorts its messages by conversation. The plugin
 * keeps a message until it is told that it is done, and that is after the store has it. So a crash loses none.
 * @module
 */
import { join } from "node:path";
import { Failure, messageOf } from "../../../common/errors.ts";
import { Sequence } from "../../../common/waiting.ts";
import { isRetryable } from "../../../gateway/link/frames.ts";
import { exchangeWithInbox, type Message } from "../../../gateway/plugin/inbox.ts";
import { EXCHANGE_MS, placeName, WAITING_EVENT } from "../../../plugin/inbox/protocol.ts";
import { addressFor, findChat } from "../binding/addresses.ts";
import type { ChatContext } from "../context.ts";

/** A gateway is without its plugins for some seconds while it loads them again. */
const LONGEST_RELOAD_MS = 15_000;

const LOST = "Messages here no longer reach the coding agent, and the gateway's own agent may take them up.";
const BACK = "Messages here reach the coding agent again.";

/** Tells this state folder's server from others on the same gateway. */
export function serverIdOf(directory: string): string {
  const path = join(directory, "agents.id");
  Deno.writeTextFileSync(path, "", { append: true, mode: 0o600 });
  if (!Deno.readTextFileSync(path)) Deno.writeTextFileSync(path, crypto.randomUUID());
  return Deno.readTextFileSync(path);
}

export class InboxClient {
  /** By id, in the order written, the messages that the plugin still keeps. Each has a conversation once it is sorted. */
  readonly #taken = new Map<string, { message: Message; conversation?: string; isDone?: true }>();
  readonly #exchanges = new Sequence();
  readonly #sorting = new Sequence();
  readonly #watchers = new Set<(conversation: string) => void>();
  readonly #following = new DisposableStack();
  /** The exchange that has yet to begin, and so will tell all that is true now. */
  #next: Promise<void> | undefined;
  #lastWanted = "";
  #foreign: string[] = [];
  #refusedSince: number | undefined;
  /** The bound conversations that have been told that their messages do not arrive. */
  readonly #warned = new Set<string>();

  constructor(private readonly context: ChatContext, private readonly serverId: string) {}

  /** From now on it exchanges whenever either side has news, and at intervals. */
  follow(): void {
    const { gateway, plane: { store } } = this.context;
    // Without the plugin, only a bound chat makes it worth asking again. The gateway says when its plugins change.
    const isWorthAsking = () => this.#refusedSince === undefined || store.bindings().length > 0;
    this.#following.adopt(setInterval(() => isWorthAsking() && this.#exchangeSoon(), EXCHANGE_MS), clearInterval);
    this.#following.use(store.watch(() => JSON.stringify(this.#wanted()) === this.#lastWanted || this.#exchangeSoon()));
    this.#following.use(gateway.listen({
      onOnline: () => this.#exchangeSoon(),
      onEvent: ({ event }) => [WAITING_EVENT, "plugins.changed"].includes(event) && this.#exchangeSoon(),
    }));
  }

  /** `watcher` is called with each conversation that has a new message. */
  watch(watcher: (conversation: string) => void): Disposable {
    this.#watchers.add(watcher);
    return { [Symbol.dispose]: () => this.#watchers.delete(watcher) };
  }

  /** Once this returns, the plugin knows what is bound now. Throws, saying what is needed, without a fit plugin. */
  exchange(): Promise<void> {
    return this.#next ??= this.#exchanges.run(() => {
      this.#next = undefined;
      return this.#exchange();
    });
  }

  /** Throws if another server had bound the conversation at the last exchange. */
  requireOwn(conversation: string): void {
    const { address } = this.context.checkpoints.of(conversation).inbound;
    if (!address || !this.#foreign.includes(placeName(address))) return;
    throw new Failure("invalid", "Another agents' server has bound this conversation.", "Unbind it there.");
  }

  /** The conversation's oldest message that is not done. */
  next(conversation: string): Message | undefined {
    return this.#taken.values().find((each) => each.conversation === conversation && !each.isDone)?.message;
  }

  finish(message: Message): void {
    this.#taken.set(message.id, { message, isDone: true });
    this.#exchangeSoon();
  }

  /** Takes no further message. */
  async close(): Promise<void> {
    this.#watchers.clear();
    this.#following.dispose();
    await this.#exchanges.run(() => {});
  }

  /** Resolves when all that has been taken so far has its conversation. */
  sorted(): Promise<void> {
    return this.#sorting.run(() => {});
  }

  #exchangeSoon(): void {
    const { gateway, log } = this.context;
    if (!gateway.hello || this.#following.disposed) return;
    this.exchange().catch((error) => isRetryable(error) || log(`cannot read the chats: ${messageOf(error)}`));
  }

  #wanted(): { bound: string[]; asking: string[] } {
    const { plane: { store }, checkpoints } = this.context;
    return { bound: store.bindings().map(({ conversation }) => conversation), asking: checkpoints.asked() };
  }

  async #exchange(): Promise<void> {
    const wanted = this.#wanted();
    this.#lastWanted = JSON.stringify(wanted);
    const [bound, asking] = [await this.#placesOf(wanted.bound), await this.#placesOf(wanted.asking)];
    const done = [...this.#taken].filter(([, { isDone }]) => isDone).map(([id]) => id);
    const exchange = { serverId: this.serverId, bound, asking, done };
    const { messages, foreign } = await exchangeWithInbox(this.context.gateway, exchange).catch((error) => {
      if (!isRetryable(error)) this.#warn(error);
      throw error;
    });
    this.#foreign = foreign;
    this.#reassure();
    for (const id of done) this.#taken.delete(id);
    for (const { ageMs, ...message } of messages.filter(({ id }) => !this.#taken.has(id))) {
      this.#taken.set(message.id, { message: { ...message, receivedAt: this.context.plane.store.now() - ageMs } });
    }
    // What it leaves unsorted is tried again after the next exchange.
    this.#sorting.run(() => this.#sort()).catch(() => {});
  }

  async #placesOf(conversations: string[]): Promise<string[]> {
    const addresses = await Promise.all(conversations.map((each) => addressFor(this.context, each)));
    return addresses.filter((address) => address !== undefined).map(placeName);
  }

  async #sort(): Promise<void> {
    for (const taken of this.#taken.values()) {
      if (taken.conversation || taken.isDone) continue;
      try {
        const conversation = taken.conversation = await this.#conversationOf(taken.message);
        for (const watcher of this.#watchers) watcher(conversation);
      } catch (error) {
        if (isRetryable(error)) throw error;
        this.context.log(`cannot answer a message from ${taken.message.sender}: ${messageOf(error)}`);
        this.finish(taken.message);
      }
    }
  }

  async #conversationOf({ address, isDirect, sessionKey }: Message): Promise<string> {
    const { checkpoints, plane: { store } } = this.context;
    const binding = store.bindings().find(({ conversation }) => {
      const bound = checkpoints.of(conversation).inbound.address;
      return bound && placeName(bound) === placeName(address);
    });
    return (binding ?? await findChat(this.context, sessionKey, { ...address, isDirect })).conversation;
  }

  #warn(fault: unknown): void {
    const { store } = this.context.plane;
    this.#refusedSince ??= store.now();
    if (store.now() - this.#refusedSince < LONGEST_RELOAD_MS) return;
    for (const { conversation } of store.bindings().filter((each) => !this.#warned.has(each.conversation))) {
      this.#warned.add(conversation);
      store.append({ conversation }, { type: "note", text: `${LOST} ${messageOf(fault)}` });
    }
  }

  #reassure(): void {
    const { store } = this.context.plane;
    for (const conversation of this.#warned) {
      if (store.bindingAt(conversation)) store.append({ conversation }, { type: "note", text: BACK });
    }
    this.#warned.clear();
    this.#refusedSince = undefined;
  }
}
