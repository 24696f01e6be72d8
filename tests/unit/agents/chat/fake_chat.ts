/** The chat side with the real control plane, a fake gateway and a fake agent. */
import assert from "node:assert/strict";
import { Binder } from "../../../../src/agents/chat/binding/binder.ts";
import { Attachments } from "../../../../src/agents/chat/inbound/attachments.ts";
import { processInbound } from "../../../../src/agents/chat/inbound/messages.ts";
import { InboxClient } from "../../../../src/agents/chat/inbound/inbox.ts";
import { findNamed } from "../../../../src/agents/chat/binding/addresses.ts";
import { conversationOf } from "../../../../src/agents/chat/places.ts";
import { Checkpoints } from "../../../../src/agents/chat/checkpoints.ts";
import { deliverNext } from "../../../../src/agents/chat/outbound/delivery.ts";
import { ThreadSpawns } from "../../../../src/agents/chat/tools/thread_spawns.ts";
import { serveTool } from "../../../../src/agents/chat/tools/tools.ts";
import { Plane } from "../../../../src/agents/plane/plane.ts";
import { openPlaneDatabase } from "../../../../src/agents/plane/schema.ts";
import { Store } from "../../../../src/agents/plane/store.ts";
import { Failure, maskSecrets } from "../../../../src/common/errors.ts";
import { until, Workbench } from "../../../../harness/mod.ts";
import { tooLarge } from "../../../../src/gateway/link/download.ts";
import { GatewayRpcError } from "../../../../src/gateway/link/frames.ts";
import { Inbox } from "../../../../src/plugin/inbox/inbox.ts";
import { Relay } from "../../../../src/plugin/inbox/relay.ts";
import { calling, LISTED, OWNER, STRANGER, written } from "./stored_rows.ts";

export const TOPIC = "agent:main:telegram:group:-1:topic:7";
export const DIRECT = "agent:main:main";
export const SECRET = "the-gateway-token";
export const LOST = new Failure("unreachable", "The line is down.");

const unknown = (method) => new GatewayRpcError(method, { code: "INVALID_REQUEST", message: "unknown method" }, []);

export class FakeGateway {
  scopes = ["operator.admin"];
  providers = { "claw-acp": {} };
  modelSelectionTarget = "session";
  settings = {};
  rows = [];
  posts = [];
  files = [];
  topics = [];
  topicNames = [];
  resets = 0;
  /** The real plugin's, or nothing while the plugin is missing. */
  relay;
  reports = [];
  status = "sent";
  /** Throws to fail a call, which is asked "before" and "after" it has its effect. */
  fault = () => {};
  #receipts = new Map();
  #lastId = 100;
  /** The conversation whose address was last asked for. */
  #listed;

  ready = () => Promise.resolve({ server: { version: "2026.9.6" }, auth: { scopes: this.scopes } });

  async call(method, params, reply) {
    await this.fault("before", method);
    if (method === "conversations.list") this.#listed = params.query;
    const payload = this.#methods[method](params);
    await this.fault("after", method);
    return reply?.parse(payload);
  }

  write(sender, text, fields) {
    this.rows.push(written(sender, text, { messageId: String(++this.#lastId), ...fields }));
  }

  /** A message from the chat. Resolves to whether the plugin has claimed it. */
  async send(text, { from = OWNER, sessionKey = TOPIC, ...fields } = {}) {
    const isDirect = sessionKey === DIRECT;
    const ctx = {
      OriginatingChannel: "telegram",
      From: isDirect ? `telegram:${from}` : sessionKey.replace("agent:main:", ""),
      ChatType: isDirect ? "direct" : "group",
      SenderId: from,
      MessageSid: String(++this.#lastId),
      rawText: text,
      ...fields,
    };
    return Boolean(await this.relay.receive({ ctx, sessionKey }, { commands: { ownerAllowFrom: [OWNER] } }));
  }

  #methods = {
    "conversations.send": ({ operationId, message, conversationRef }) => {
      if (!this.#receipts.has(operationId)) {
        this.posts.push({ message, conversationRef });
        this.#receipts.set(operationId, { messageId: String(++this.#lastId) });
      }
      return { ...this.#receipts.get(operationId), status: this.status };
    },
    send: ({ filename, buffer }) => this.files.push([filename, atob(buffer)]),
    "conversations.list": ({ query }) => {
      const listed = (conversationRef, kind, peer) => (
        { conversationRef, kind, target: `telegram:${peer}`, channel: "telegram", accountId: "default" }
      );
      const all = [
        ...[7, ...this.topics].map((id) => listed(`conv_t${id}`, "group", `-1:topic:${id}`)),
        ...[OWNER, LISTED, STRANGER].map((id) => listed(`conv_${id}`, "direct", id)),
      ];
      const found = all.filter(({ conversationRef, target }) => conversationRef === query || target.includes(query));
      return { conversations: found.length > 0 ? found : [listed(query, "group", "-1:topic:7")] };
    },
    "message.action": ({ action, params, idempotencyKey: operationId }) => {
      if (action === "edit") return {};
      if (action === "send") {
        if (this.status !== "sent") {
          throw new GatewayRpcError("message.action", { code: "UNAVAILABLE", message: "No." }, []);
        }
        return this.#methods["conversations.send"]({
          operationId,
          message: params.message,
          conversationRef: this.#listed,
        });
      }
      this.topics.push(++this.#lastId);
      this.topicNames.push(params.name);
      return { topicId: this.#lastId };
    },
    "config.get": () => ({ config: { models: { providers: this.providers } } }),
    "sessions.get": ({ limit }) => ({ messages: this.rows.slice(-limit) }),
    "sessions.list": () => ({ sessions: [], defaults: { modelSelectionTarget: this.modelSelectionTarget } }),
    "claw-acp.inbox": (params) => {
      if (!this.relay) throw unknown("claw-acp.inbox");
      return this.relay.exchange({ params, client: {}, context: { broadcastToConnIds() {} } });
    },
    "claw-acp.status": () => {
      throw unknown("claw-acp.status");
    },
    "config.patch": ({ raw }) => Object.assign(this.providers, JSON.parse(raw).models.providers),
    "sessions.reset": () => this.resets++,
    "sessions.patch": ({ key: _, ...patch }) => ({ entry: Object.assign(this.settings, patch) }),
    "sessions.describe": () => {
      const [modelProvider, model] = this.settings.model?.split("/") ?? [];
      return { session: { ...this.settings, modelProvider, model, modelOverrideSource: model && "user" } };
    },
    "chat.send": (params) => {
      const { message, idempotencyKey, systemInputProvenance: provenance } = params;
      if (provenance) {
        this.rows.push({ role: "user", content: message, idempotencyKey: `${idempotencyKey}:user`, provenance });
        return this.reports.push(params);
      }
      assert.notEqual(this.settings.sendPolicy, "deny");
      this.settings.queueMode = message === "/queue default" ? null : message.split(" ")[1];
    },
  };
}

/** Asks permission once for each word "ask" in a prompt, under `title`, and answers "spell TEXT" letter by letter. */
class FakeRuntime {
  prompts = [];
  choices = [];
  /** What came after the text of each prompt. */
  attached = [];
  steers = [];
  offered = {};
  title = "Edit";
  #turn;
  #stop = new AbortController();

  /** The sessions of the agent's own terminal. */
  listed = [];
  listSessions = () => Promise.resolve(this.listed);
  ensureSession = () => Promise.resolve("s");
  health = () => "running";
  cancel = () => this.#stop.abort();
  close = () => Promise.resolve(this.cancel());
  stream = () => this.#turn;

  settings = () => this.offered;
  configure = (_id, kind, value) => Promise.resolve(this.offered[kind].current = value);
  steer = (_id, text) => this.steers.push(text) && "joined";

  submit(_id, [{ text: prompt }, ...attached], choose) {
    this.attached.push(attached);
    this.prompts.push(prompt);
    this.#stop = new AbortController();
    this.#turn = this.#play(prompt, choose);
    return [];
  }

  async *#play(prompt, choose) {
    const options = [{ optionId: "yes", kind: "allow_once" }, { optionId: "no", kind: "reject_once" }];
    for (const _ of prompt.matchAll(/\bask\b/g)) {
      this.choices.push(
        await choose({ call: { name: "edit", title: this.title, kind: "edit" }, options }, this.#stop.signal),
      );
    }
    for (const { 0: text, index: offset } of prompt.match(/^spell (.*)/)?.[1].matchAll(/./g) ?? []) {
      yield { type: "text_delta", channel: "answer", step: 0, offset, text };
    }
    yield { type: "turn_completed", reason: "end_turn" };
  }
}

export function open(tracker?) {
  const bench = new Workbench();
  const config = {
    defaultAgent: "a",
    agents: new Map([["a", { command: ["a"], env: {} }]]),
    workspaceRoots: [bench.project],
    allowSenders: [`telegram:${LISTED}`],
    maxConcurrentSessions: 8,
    coalesceIdleMs: 0,
    maxChunkChars: 1200,
    permissionMode: "approve-reads",
    bindings: [],
  };
  const [gateway, runtime, logged] = [new FakeGateway(), new FakeRuntime(), []];
  const clock = { aheadMs: 0 };
  const now = () => Date.now() + clock.aheadMs;
  const store = new Store(openPlaneDatabase(bench.folder("state")), (text) => maskSecrets(text, [SECRET]), now);
  const plane = new Plane({ store, runtime, tracker, config, log: assert.fail });
  const context = { plane, gateway, config, checkpoints: new Checkpoints(store), log: (line) => logged.push(line) };
  gateway.relay = new Relay(new Inbox(`${bench.folder("gateway")}/inbox.json`, now), 0);
  const inbox = new InboxClient(context, "server");
  const binder = new Binder(context, inbox);
  /** The gateway's files, by path. */
  const files = new Map();
  const attachments = new Attachments(
    bench.folder("attachments"),
    (_key, { source }, mostBytes) =>
      files.get(source).length > mostBytes ? Promise.reject(tooLarge(mostBytes)) : Promise.resolve(files.get(source)),
  );
  const checks = () => Promise.resolve([{ name: "tools", ok: false, detail: "Not published." }]);
  Object.assign(context, { binder, inbox, attachments, checks });
  return {
    ...{ context, gateway, runtime, store, plane, config, binder, logged, bench, clock, files },
    /** Acts on what waits in the plugin's inbox. */
    async read(conversation = TOPIC) {
      await context.inbox.exchange();
      await context.inbox.sorted();
      await processInbound(context, conversation);
      await context.inbox.exchange();
    },
    /** A live message. Gives what is then posted to its conversation. */
    async say(text, options = {}) {
      const conversation = conversationOf(options.sessionKey ?? TOPIC, `conv_${options.from ?? OWNER}`);
      await context.inbox.exchange();
      await gateway.send(text, { Timestamp: now(), ...options });
      await this.read(conversation);
      return (await this.deliver(conversation)).join("\n");
    },
    async bind() {
      await findNamed(context, TOPIC);
      const binding = { conversation: TOPIC, kind: "manual" };
      return await binder.bind(TOPIC, () => plane.spawn(crypto.randomUUID(), { binding }));
    },
    asking: () => until(() => plane.status().some(({ asking }) => asking)),
    /** Gives the new posts. */
    async deliver(conversation = TOPIC) {
      const before = gateway.posts.length;
      for (let ms; (ms = await deliverNext(context, conversation)) !== undefined;) clock.aheadMs += ms;
      return gateway.posts.slice(before).map(({ message }) => message);
    },
    async spawn(sessionKey, params) {
      gateway.rows.push(calling("c1", "agent_spawn"));
      const { content } = await serveTool(context, new ThreadSpawns(context, binder), {
        callId: "c1",
        sessionKey,
        params,
      });
      return JSON.parse(content[0].text);
    },
    async [Symbol.asyncDispose]() {
      await plane.stop();
      await Promise.resolve();
      store.db.close();
      await bench[Symbol.asyncDispose]();
    },
  };
}
