import type { GatewayOptions } from "./gateway.ts";
import { until } from "./until.ts";

const FORUM = -1009876543210;
/** The gateway admits all three. It counts only the first as its owner. */
export const [OWNER, COLLEAGUE, STRANGER] = [501, 502, 503];

const BOT = { id: 900, is_bot: true, first_name: "Test", username: "test_bot", can_read_all_group_messages: true };
const FORUMS = Array.from({ length: 16 }, (_, index) => FORUM - index);
const chatOf = (id: number) =>
  id < 0 ? { id, type: "supergroup", title: "Tests", is_forum: true } : { id, type: "private" };
const userOf = (id: number) => ({ id, is_bot: false, first_name: `User ${id}` });

export interface Post {
  method: string;
  /** Of the message that it makes or edits. */
  id: number;
  chat: number;
  topic?: number;
  text: string;
  file?: File;
  buttons?: { text: string; callback_data: string }[][];
}

/** A Telegram Bot API on loopback, with forums. */
export class MockTelegram implements AsyncDisposable {
  /** What the bot has sent, oldest first. An upload shows by its method. */
  readonly posts: Post[] = [];
  readonly topics: { id: number; name: string }[] = [];
  /** Hears of a post before the gateway learns that it went through. */
  onPost: (post: Post) => unknown = () => {};
  readonly #updates: { update_id: number; message?: object; callback_query?: object }[] = [];
  readonly #stopping = new AbortController();
  readonly #server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    async (request) => Response.json({ ok: true, result: await this.#answer(request) }),
  );
  #lastId = 1000;
  #forum = FORUM;

  get gatewayOptions(): GatewayOptions {
    const telegram = {
      enabled: true,
      apiRoot: `http://127.0.0.1:${this.#server.addr.port}`,
      botToken: `${BOT.id}:test`,
      dmPolicy: "allowlist",
      allowFrom: [OWNER, COLLEAGUE, STRANGER],
      // Otherwise earlier messages are quoted to the model, which would play their scripts again.
      historyLimit: 0,
      dmHistoryLimit: 0,
      groups: Object.fromEntries(FORUMS.map((id) => [id, { requireMention: false }])),
    };
    return {
      env: { OPENCLAW_SKIP_CHANNELS: "0" },
      config: {
        plugins: { enabled: true, allow: ["telegram"], slots: { memory: "none" } },
        commands: { ownerAllowFrom: [`telegram:${OWNER}`] },
        channels: { telegram },
      },
    };
  }

  /** Users write in another forum from now on. The gateway lets only 20 posts a minute into each. */
  nextForum(): number {
    return this.#forum = FORUMS[(FORUMS.indexOf(this.#forum) + 1) % FORUMS.length]!;
  }

  /** A user writes in a topic of the forum or, without one, to the bot. */
  say(from: number, text: string, topic?: number, fields: object = {}): void {
    const command = text.match(/^\/[\w@]+/)?.[0];
    const message = {
      ...this.#message(topic ? this.#forum : from, topic, text),
      from: userOf(from),
      entities: command ? [{ type: "bot_command", offset: 0, length: command.length }] : [],
      ...fields,
    };
    this.#updates.push({ update_id: ++this.#lastId, message });
  }

  /** A user taps a button under one of the bot's posts. */
  tap(from: number, { id, chat, topic, text, buttons }: Post, label: string): void {
    const data = buttons?.flat().find((button) => button.text === label)?.callback_data;
    if (!data) throw new Error(`No button "${label}" under: ${text}`);
    const message = { ...this.#message(chat, topic, text, id), from: BOT, reply_markup: { inline_keyboard: buttons } };
    const callback_query = { id: `${++this.#lastId}`, from: userOf(from), chat_instance: `${chat}`, data, message };
    this.#updates.push({ update_id: ++this.#lastId, callback_query });
  }

  /** The texts posted in a topic, or in a user's direct chat. */
  texts(place: number): string[] {
    return this.posts.filter(({ chat, topic }) => (topic ?? chat) === place).map(({ text }) => text);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#stopping.abort();
    await this.#server.shutdown();
  }

  async #answer(request: Request): Promise<unknown> {
    const method = new URL(request.url).pathname.split("/").at(-1)!;
    const isForm = request.headers.get("content-type")?.startsWith("multipart/");
    const params = isForm ? Object.fromEntries(await request.formData()) : JSON.parse(await request.text() || "{}");
    switch (method) {
      case "getMe":
        return BOT;
      case "getChat":
        return chatOf(Number(params.chat_id));
      case "getWebhookInfo":
        return { url: "", pending_update_count: 0 };
      case "getUpdates":
        return this.#poll(params.offset ?? 0, Date.now() + Math.min(params.timeout ?? 0, 1) * 1000);
      case "createForumTopic":
        this.topics.push({ id: ++this.#lastId, name: params.name });
        return { message_thread_id: this.#lastId, name: params.name, icon_color: 0 };
    }
    if (!/^(send|editMessage)/.test(method) || method === "sendChatAction") return true;
    const topic = Number(params.message_thread_id) || undefined;
    const file = Object.values(params).find((value) => value instanceof File);
    const post: Post = {
      method,
      id: Number(params.message_id ?? ++this.#lastId),
      chat: Number(params.chat_id),
      topic,
      text: String(params.text ?? ""),
      ...file && { file },
      ...params.reply_markup && { buttons: params.reply_markup.inline_keyboard },
    };
    this.posts.push(post);
    await this.onPost(post);
    return { ...this.#message(post.chat, topic, post.text, post.id), from: BOT };
  }

  async #poll(offset: number, deadline: number): Promise<object[]> {
    const waiting = () => this.#updates.filter(({ update_id }) => update_id >= offset);
    await until(() => waiting().length > 0 || Date.now() >= deadline || this.#stopping.signal.aborted, {
      intervalMs: 20,
    });
    return waiting();
  }

  #message(chat: number, topic: number | undefined, text: string, id = ++this.#lastId): object {
    return {
      message_id: id,
      date: Math.floor(Date.now() / 1000),
      chat: chatOf(chat),
      text,
      ...topic && { message_thread_id: topic, is_topic_message: true },
    };
  }
}
