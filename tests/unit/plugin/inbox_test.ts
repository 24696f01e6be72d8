import assert from "node:assert/strict";
import { join } from "node:path";
import * as fc from "fast-check";
import { Workbench } from "../../../harness/mod.ts";
import { exchangeWithInbox } from "../../../src/gateway/plugin/inbox.ts";
import { Inbox, MOST_OF_ONE_SENDER } from "../../../src/plugin/inbox/inbox.ts";
import { dispatchEventOf, inboxMessageOf } from "../../../src/plugin/inbox/message.ts";
import { INBOX_FILE, INBOX_PROTOCOL, placeName, STOP } from "../../../src/plugin/inbox/protocol.ts";
import { registerInbox, Relay } from "../../../src/plugin/inbox/relay.ts";
import { cases, damaged } from "../fuzz/damage.ts";

const PLACE = "telegram default -1 7";
const CONFIG = { commands: { ownerAllowFrom: ["telegram:1", "discord:2", "*"] } };

const eventOf = (rawText, fields = {}) => ({
  sessionKey: "agent:main:telegram:group:-1:topic:7",
  ctx: {
    ...{ OriginatingChannel: "telegram", From: "telegram:group:-1:topic:7", MessageThreadId: 7, SenderId: "1" },
    ...{ MessageSid: crypto.randomUUID(), Timestamp: 1000, rawText, ...fields },
  },
});

function open() {
  const bench = new Workbench();
  const [path, clock] = [join(bench.folder("state"), INBOX_FILE), { now: 0 }];
  const start = () => new Relay(new Inbox(path, () => clock.now), 0);
  let relay = start();
  return {
    ...{ path, clock },
    restart: () => relay = start(),
    receive: (text, fields?, config = CONFIG) => (clock.now++, relay.receive(eventOf(text, fields), config)),
    observe: (text, fields?) => relay.observe(eventOf(text, fields), CONFIG),
    exchange(serverId, fields = {}) {
      const params = { protocol: INBOX_PROTOCOL, serverId, bound: [PLACE], asking: [], done: [], ...fields };
      return relay.exchange({ params, client: {}, context: { broadcastToConnIds() {} } });
    },
    texts(serverId, fields?) {
      return this.exchange(serverId, fields).messages.map(({ text }) => text);
    },
    [Symbol.asyncDispose]: () => bench[Symbol.asyncDispose](),
  };
}

const READINGS = [
  ["an owner", "a", {}, { isOwner: true, sender: "telegram:1" }],
  ["an owner's id on another channel, or a wildcard", "a", { SenderId: "2" }, { isOwner: false }],
  ["a mention of the bot", "@Lab_Bot, /acp status", { BotUsername: "lab_bot" }, { text: "/acp status" }],
  ["a mention of another", "@ann says hi", { BotUsername: "lab_bot", WasMentioned: true }, { text: "@ann says hi" }],
  ["Discord's mention", "<@44> go", { WasMentioned: true }, { text: "go" }],
  ["a name with a space", "@Lab Bot /acp status", { WasMentioned: true }, { text: "/acp status" }],
  ["a question about a word", "@Lab explain /acp status", { WasMentioned: true }, { text: "explain /acp status" }],
  ["a forward", "yes", { ForwardedFrom: "Ann" }, { isForwarded: true, text: "yes" }],
  ["a forward that is joined to other text", "see\n[Forwarded message from @ann]\nhi", {}, { isForwarded: true }],
];
for (const [what, text, fields, expected] of READINGS) {
  Deno.test(`inboxMessageOf() reads ${what}`, () => {
    const message = inboxMessageOf(eventOf(text, fields), CONFIG);
    assert.deepEqual(message, { ...message, ...expected });
  });
}

Deno.test("placeName() gives one name to each way of writing an address, and another to each chat", () => {
  const names = (channel, ...addresses) =>
    new Set(addresses.map(([peer, threadId]) => placeName({ channel, accountId: "default", peer, threadId }))).size;
  assert.equal(names("telegram", ["telegram:group:-1:topic:7"], ["telegram:-1", "7"], ["-1:topic:7", "7"]), 1);
  assert.equal(names("discord", ["discord:channel:5", "5"], ["channel:4", "5"], ["5"]), 1);
  assert.equal(names("telegram", ["telegram:1"], ["telegram:2"], ["telegram:-1"], ["telegram:-1", "7"]), 4);
});

Deno.test("in a chat that is not bound, only a person's own control words are claimed", async () => {
  await using it = open();
  const isClaimed = async (...args) => await it.receive(...args) !== undefined;
  assert.deepEqual([await isClaimed("/agent status"), await isClaimed("/acp status")], [true, true]);
  const others = [
    ["yes"],
    ["/agent status", { ForwardedFrom: "Ann" }],
    ["/agent status", { Provider: "webchat" }],
    ["/acp status", {}, { acp: { backend: "acpx" } }],
    ["/acp status", {}, { plugins: { entries: { acpx: { enabled: true } } } }],
  ];
  for (const args of others) assert.equal(await isClaimed(...args), false, JSON.stringify(args));
});

Deno.test("messages outlast a restart until they are done, come once each, and the chat is told once", async () => {
  await using it = open();
  it.exchange("a");
  assert.match((await it.receive("first", { MessageSid: "5" })).reply, /server is away/);
  it.restart();
  await it.receive("first", { MessageSid: "5" });
  assert.deepEqual(await it.receive("second"), {});
  const [first] = it.exchange("a").messages;
  assert.deepEqual([it.texts("a"), it.texts("a", { done: [first.id] })], [["first", "second"], ["second"]]);
});

Deno.test("a stop is overheard only where a chat is bound, and is not doubled if it is dispatched too", async () => {
  await using it = open();
  it.observe("stop");
  it.exchange("a");
  for (const text of ["/stop", "stop the server"]) it.observe(text, { MessageSid: text });
  await it.receive("/stop", { MessageSid: "/stop" });
  assert.deepEqual(it.texts("a"), ["/stop"]);
});

Deno.test("a sender who fills their share is told once, and takes no room from another", async () => {
  await using it = open();
  it.exchange("a");
  const flood = () => it.receive("flood", { SenderId: "3" });
  for (let count = 0; count < MOST_OF_ONE_SENDER; count++) await flood();
  assert.match((await flood()).reply, /Too many messages/);
  assert.equal((await flood()).reply, undefined);
  await it.receive("task");
  assert.deepEqual(it.texts("a", { done: it.exchange("a").messages.map(({ id }) => id) }), ["task"]);
});

Deno.test("a place has one server, until that one is away", async () => {
  await using it = open();
  it.exchange("a");
  assert.deepEqual(it.exchange("b").foreign, [PLACE]);
  await it.receive("/agent status");
  assert.deepEqual(it.texts("b"), []);

  it.clock.now += 120_000;
  for (const text of ["task", "/agent spawn"]) await it.receive(text);
  assert.deepEqual([it.texts("b", { bound: [] }), it.exchange("b").foreign], [["/agent spawn"], []]);
  assert.deepEqual([it.texts("a"), it.exchange("a").foreign], [["/agent status", "task"], [PLACE]]);
});

Deno.test("a server of another protocol is refused", async () => {
  await using it = open();
  assert.throws(() => it.exchange("a", { protocol: INBOX_PROTOCOL + 1 }), /invalid protocol/);
});

Deno.test("a message is claimed though the inbox cannot be read, until a server has said what is bound", async () => {
  await using bench = new Workbench();
  const state = bench.folder("state");
  Deno.writeTextFileSync(join(state, INBOX_FILE), "{");
  const [handlers, replies] = [{}, []];
  const register = (name, handler) => handlers[name] = handler;
  const runtime = { state: { resolveStateDir: () => state }, config: { current: () => CONFIG } };
  registerInbox({ runtime, on: register, registerGatewayMethod: register });
  const dispatcher = { sendFinalReply: ({ text }) => replies.push(text), getQueuedCounts() {} };
  const dispatch = () => handlers.reply_dispatch(eventOf("task"), { dispatcher, recordProcessed() {}, markIdle() {} });
  assert.equal((await dispatch()).handled, true);
  assert.match(replies.join(), /reached no one/);

  const params = { protocol: INBOX_PROTOCOL, serverId: "a", bound: [], asking: [], done: [] };
  handlers["claw-acp.inbox"]({ params, respond: (ok) => assert.ok(ok) });
  assert.equal(await dispatch(), undefined);
});

for (const text of ["@lab_bot stop", "Stop the agent!", "stopp", "停止。", "/stop@lab_bot"]) {
  Deno.test(`the gateway's stop ${JSON.stringify(text)} is overheard`, () => {
    const received = { from: "telegram:1", senderId: "1", content: text };
    assert.match(inboxMessageOf(dispatchEventOf(received, { channelId: "telegram" }), CONFIG).text, STOP);
  });
}

Deno.test("what a sender writes after a spawn that still waits is kept with it, for as long as the spawn may act", async () => {
  await using it = open();
  await it.receive("/agent spawn codex");
  assert.deepEqual([await it.receive("the task"), await it.receive("chatter", { SenderId: "3" })], [{}, undefined]);
  it.clock.now += 11 * 60_000;
  assert.equal(await it.receive("much later"), undefined);
  assert.deepEqual(it.texts("a", { bound: [] }), ["/agent spawn codex", "the task"]);
});

const FIELDS = {
  ...eventOf("@Lab_Bot /agent status", { MessageSid: "5", BotUsername: "lab_bot", BodyForAgent: "Ann: status" }).ctx,
  ...{ AccountId: "work", ChatType: "group", SenderE164: "+1", ReplyToId: "4", ReplyToBody: "Go on?" },
  ...{ CommandTargetSessionKey: "agent:main:main", media: [{ path: "/a.png" }], WasMentioned: true },
};

/** What the server makes of the plugin's reply, once the chat has sent a sound message too. */
async function assertNextArrives(it) {
  await it.receive("/agent list");
  const call = (_method, _params, schema) => schema.parse(JSON.parse(JSON.stringify(it.exchange("a"))));
  const { messages } = await exchangeWithInbox({ call }, {});
  assert.equal(messages.at(-1).text, "/agent list");
}

Deno.test("fuzz: a damaged event of a chat never keeps the next message from the server", () => {
  const holds = async (fields) => {
    await using it = open();
    await it.receive("", fields);
    await assertNextArrives(it);
  };
  return fc.assert(fc.asyncProperty(damaged([FIELDS]), holds), cases(15));
});

Deno.test("fuzz: a damaged file of the inbox never keeps the next message from the server", async () => {
  await using it = open();
  it.exchange("a");
  await it.receive("", FIELDS);
  const holds = ({ stored = null }) => {
    Deno.writeTextFileSync(it.path, JSON.stringify(stored));
    it.restart();
    it.clock.now += 120_000;
    it.exchange("a");
    return assertNextArrives(it);
  };
  const stored = JSON.parse(Deno.readTextFileSync(it.path));
  await fc.assert(fc.asyncProperty(damaged([{ stored }], 2), holds), cases(15));
});
