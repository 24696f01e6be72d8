import type { GatewayOptions } from "./gateway.ts";

const idOf = (number: number) => String(700_000_000_000_000_000n + BigInt(number));

const GUILD = idOf(1);
const BOT = idOf(2);
/** The gateway admits both. It counts only the first as its owner. */
export const [OWNER, MEMBER] = [idOf(3), idOf(4)];

const CHANNEL_TYPES = { text: 0, direct: 1, thread: 11 };
const OPCODES = { dispatch: 0, heartbeat: 1, identify: 2, resume: 6, hello: 10, heartbeatAck: 11 };
const BUTTON_PRESS = 3;
const ADMINISTRATOR = "8";
/** The application's flag that lets a bot read what messages say. */
const MESSAGE_CONTENT = 1 << 18;
const EPOCH_MS = Date.UTC(2015, 0);

interface Channel {
  id: string;
  type: number;
  name?: string;
  guild_id?: string;
  parent_id?: string;
  [more: string]: unknown;
}

interface Component {
  label?: string;
  custom_id?: string;
  /** A post with buttons may have its text here. */
  content?: string;
  components?: Component[];
}

interface Body extends Component {
  name?: string;
  recipient_id?: string;
}

interface Message extends Component {
  id: string;
  channel_id: string;
  author: { id: string };
}

export interface Post {
  message: Message;
  text: string;
  files: File[];
}

const userOf = (id: string) => ({
  id,
  username: `user${id.at(-1)}`,
  discriminator: "0",
  avatar: null,
  bot: id === BOT,
});
const memberOf = (id: string) => ({ user: userOf(id), roles: [], permissions: ADMINISTRATOR, flags: 0 });
const partsOf = (whole: Component): Component[] => [whole, ...whole.components?.flatMap(partsOf) ?? []];

/** Discord's REST API and its event socket on loopback, with one guild. */
export class MockDiscord implements AsyncDisposable {
  readonly #channels = new Map<string, Channel>();
  readonly #messages = new Map<string, Message>();
  /** By message, what the bot has uploaded. */
  readonly #uploads = new Map<string, File[]>();
  /** By name, what users have attached. */
  readonly #attached = new Map<string, File>();
  readonly #sockets = new Set<WebSocket>();
  readonly #server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, (request) => this.#answer(request));
  readonly #origin = `http://127.0.0.1:${this.#server.addr.port}`;
  #lastId = 0n;
  #lastEvent = 0;

  /** `DISCORD_API_URL` moves every address of the gateway's Discord plugin, which leaves it no way to the real service. */
  get gatewayOptions(): GatewayOptions {
    const discord = {
      enabled: true,
      token: `${btoa(BOT)}.test.test`,
      voice: { enabled: false },
      dmPolicy: "allowlist",
      allowFrom: [OWNER, MEMBER],
      groupPolicy: "allowlist",
      guilds: { [GUILD]: { requireMention: false } },
    };
    return {
      plugins: ["@openclaw/discord"],
      env: { OPENCLAW_SKIP_CHANNELS: "0", DISCORD_API_URL: `${this.#origin}/api/v10` },
      config: {
        plugins: {
          enabled: true,
          allow: ["discord"],
          entries: { discord: { enabled: true } },
          slots: { memory: "none" },
        },
        commands: { ownerAllowFrom: [`discord:${OWNER}`] },
        channels: { discord },
      },
    };
  }

  newChannel(): string {
    const id = this.#newId();
    return this.#add({
      id,
      type: CHANNEL_TYPES.text,
      name: `channel-${id}`,
      guild_id: GUILD,
      permission_overwrites: [],
    }).id;
  }

  directChat(user: string): string {
    return this.#add({ id: `8${user.slice(1)}`, type: CHANNEL_TYPES.direct, recipients: [userOf(user)] }).id;
  }

  threadsOf(channel: string): Channel[] {
    return [...this.#channels.values()].filter(({ parent_id }) => parent_id === channel);
  }

  /** What the bot has posted there, oldest first, as it reads after any edits. */
  posts(channel: string): Post[] {
    return [...this.#messages.values()].filter(({ channel_id, author }) => channel_id === channel && author.id === BOT)
      .map((message) => ({
        message,
        text: partsOf(message).flatMap(({ content }) => content || []).join("\n"),
        files: this.#uploads.get(message.id) ?? [],
      }));
  }

  say(from: string, content: string, channel: string, ...files: File[]): void {
    for (const file of files) this.#attached.set(file.name, file);
    const attachments = files.map(({ name, size, type }) => (
      { id: this.#newId(), filename: name, size, content_type: type, url: `${this.#origin}/attachments/${name}` }
    ));
    this.#create(channel, from, { content, attachments });
  }

  /** The latest button there with such a label, as a way for a user to press it. */
  button(channel: string, label: RegExp): ((from: string) => void) | undefined {
    const buttonOf = (message: Message) =>
      partsOf(message).find((part) => part.custom_id && label.test(part.label ?? ""));
    const message = this.posts(channel).findLast(({ message }) => buttonOf(message))?.message;
    const data = message && { component_type: 2, custom_id: buttonOf(message)?.custom_id };
    return data && ((from) =>
      this.#dispatch("INTERACTION_CREATE", {
        ...{
          id: this.#newId(),
          type: BUTTON_PRESS,
          version: 1,
          application_id: BOT,
          token: this.#newId(),
          message,
          data,
        },
        ...{ channel_id: channel, channel: this.#channels.get(channel) },
        ...{ guild_id: GUILD, guild: { id: GUILD }, member: memberOf(from) },
      }));
  }

  async [Symbol.asyncDispose](): Promise<void> {
    for (const socket of this.#sockets) socket.close();
    await this.#server.shutdown();
  }

  async #answer(request: Request): Promise<Response> {
    if (request.headers.get("upgrade")) return this.#accept(request);
    const path = decodeURIComponent(new URL(request.url).pathname).replace("/api/v10", "");
    if (path.startsWith("/attachments/")) return new Response(this.#attached.get(path.split("/")[2]!));
    const isForm = request.headers.get("content-type")?.startsWith("multipart/");
    const form = isForm ? await request.formData() : undefined;
    const body = JSON.parse(String(form?.get("payload_json") ?? await request.text()) || "{}");
    const files = [...form?.values() ?? []].filter((part) => part instanceof File);
    const route = `${request.method} ${path.replace(/\d{17,}/g, ":id")}`;
    const result = this.#resultOf(route, path.match(/\d{17,}/g) ?? [], body, files);
    if (result) return Response.json(result);
    return request.method === "GET"
      ? Response.json({ code: 0, message: "Not found" }, { status: 404 })
      : new Response(null, { status: 204 });
  }

  #resultOf(route: string, [id = "", innerId = ""]: string[], body: Body, files: File[]): object | undefined {
    switch (route) {
      case "GET /gateway/bot": {
        const limit = { total: 1000, remaining: 1000, reset_after: 0, max_concurrency: 1 };
        return { url: this.#socketUrl, shards: 1, session_start_limit: limit };
      }
      case "GET /oauth2/applications/@me":
        return { id: BOT, flags: MESSAGE_CONTENT };
      case "GET /users/@me":
        return userOf(BOT);
      case "GET /users/:id":
        return userOf(id);
      case "GET /users/@me/guilds":
        return [this.#guild];
      case "POST /users/@me/channels":
        return this.#channels.get(this.directChat(body.recipient_id!));
      case "GET /applications/:id/commands":
      case "PUT /applications/:id/commands":
      case "GET /channels/:id/messages":
        return [];
      case "GET /guilds/:id":
        return this.#guild;
      case "GET /guilds/:id/channels":
        return this.#guild.channels;
      case "GET /guilds/:id/members/:id":
        return memberOf(innerId);
      case "GET /channels/:id":
        return this.#channels.get(id);
      case "GET /channels/:id/messages/:id":
        return this.#messages.get(innerId);
      case "PATCH /channels/:id/messages/:id":
        return Object.assign(this.#messages.get(innerId)!, body);
      case "POST /channels/:id/messages": {
        const message = this.#create(id, BOT, body);
        this.#uploads.set(message.id, files);
        return message;
      }
      case "POST /webhooks/:id/:id":
      case "POST /applications/:id/commands":
        return { ...body, id: this.#newId() };
      case "POST /channels/:id/threads": {
        const thread = this.#add({
          ...{ id: this.#newId(), type: CHANNEL_TYPES.thread, name: body.name, guild_id: GUILD, parent_id: id },
          ...{ owner_id: BOT, thread_metadata: { archived: false, locked: false } },
        });
        this.#dispatch("THREAD_CREATE", thread);
        return thread;
      }
    }
  }

  #accept(request: Request): Response {
    const { socket, response } = Deno.upgradeWebSocket(request);
    const send = (op: number, d?: object) => socket.send(JSON.stringify({ op, d }));
    socket.onopen = () => send(OPCODES.hello, { heartbeat_interval: 30_000 });
    socket.onclose = () => this.#sockets.delete(socket);
    socket.onmessage = ({ data }) => {
      const { op } = JSON.parse(data);
      if (op === OPCODES.heartbeat) return send(OPCODES.heartbeatAck);
      if (op !== OPCODES.identify && op !== OPCODES.resume) return;
      this.#sockets.add(socket);
      if (op === OPCODES.resume) return this.#dispatch("RESUMED", {});
      this.#dispatch("READY", {
        ...{ v: 10, session_id: "test", resume_gateway_url: this.#socketUrl },
        ...{ user: userOf(BOT), application: { id: BOT }, guilds: [{ id: GUILD, unavailable: true }] },
      });
      this.#dispatch("GUILD_CREATE", this.#guild);
    };
    return response;
  }

  #dispatch(t: string, d: object): void {
    const frame = JSON.stringify({ op: OPCODES.dispatch, s: ++this.#lastEvent, t, d });
    for (const socket of this.#sockets) if (socket.readyState === WebSocket.OPEN) socket.send(frame);
  }

  /** The bot hears of its own messages too. */
  #create(channel: string, from: string, fields: object): Message {
    const { guild_id } = this.#channels.get(channel)!;
    const message = {
      ...{ content: "", attachments: [], embeds: [], mentions: [], mention_roles: [], ...fields },
      ...{ id: this.#newId(), type: 0, timestamp: new Date().toISOString(), channel_id: channel, author: userOf(from) },
      ...guild_id && { guild_id, member: memberOf(from) },
    };
    this.#messages.set(message.id, message);
    this.#dispatch("MESSAGE_CREATE", message);
    return message;
  }

  #add(channel: Channel): Channel {
    this.#channels.set(channel.id, channel);
    return channel;
  }

  /** An id rises with the time, which it holds in its upper bits. */
  #newId(): string {
    const now = BigInt(Date.now() - EPOCH_MS) << 22n;
    return String(this.#lastId = now > this.#lastId ? now : this.#lastId + 1n);
  }

  get #socketUrl(): string {
    return this.#origin.replace("http", "ws");
  }

  get #guild() {
    const channels = [...this.#channels.values()].filter(({ type }) => type === CHANNEL_TYPES.text);
    const roles = [{ id: GUILD, name: "@everyone", permissions: ADMINISTRATOR }];
    return {
      id: GUILD,
      name: "Tests",
      owner_id: OWNER,
      roles,
      channels,
      threads: [],
      emojis: [],
      members: [],
      voice_states: [],
    };
  }
}
