/** Delivery, hearing and binding, with the real control plane, a fake gateway and a fake agent. */
import assert from "node:assert/strict";
import * as fc from "fast-check";
import { Checkpoints } from "../../../../src/agents/chat/checkpoints.ts";
import { deliverNext } from "../../../../src/agents/chat/outbound/delivery.ts";
import { processInbound } from "../../../../src/agents/chat/inbound/messages.ts";
import { InboxClient } from "../../../../src/agents/chat/inbound/inbox.ts";
import { settleActivation, unsettled } from "../../../../src/agents/chat/binding/activation.ts";
import { removeSilentProvider } from "../../../../src/agents/chat/binding/upgrade.ts";
import { Retention } from "../../../../src/agents/plane/retention.ts";
import { openPlaneDatabase } from "../../../../src/agents/plane/schema.ts";
import { Store } from "../../../../src/agents/plane/store.ts";
import { GatewayRpcError } from "../../../../src/gateway/link/frames.ts";
import { until, Workbench } from "../../../../harness/mod.ts";
import { LISTED, OWNER, STRANGER } from "./stored_rows.ts";
import { DIRECT, FakeGateway, LOST, open, SECRET, TOPIC } from "./fake_chat.ts";

Deno.test("each piece is posted once and in order, wherever the server dies", async () => {
  await using bench = new Workbench();
  const step = fc.constantFrom("note", "note", "deliver", "deliver", "deliver", "before", "after");
  const property = fc.asyncProperty(fc.array(step, { minLength: 10, maxLength: 30 }), async (steps) => {
    const [gateway, notes, folder] = [new FakeGateway(), [], bench.folder(crypto.randomUUID())];
    let now = 0;
    const start = () => {
      const store = new Store(openPlaneDatabase(folder), (text) => text, () => now += 1000);
      const config = { coalesceIdleMs: 0, maxChunkChars: 8 };
      return { gateway, config, plane: { store }, checkpoints: new Checkpoints(store) };
    };
    let context = start();
    context.checkpoints.begin(TOPIC, "conv_1");
    for (const step of steps) {
      gateway.fault = (when) => when === step && Promise.reject(LOST);
      if (step === "note") {
        notes.push(`same`, `part${notes.length}`);
        context.plane.store.append({ conversation: TOPIC }, { type: "note", text: notes.slice(-2).join(" ") });
        continue;
      }
      await deliverNext(context, TOPIC).catch((error) => {
        assert.equal(error, LOST);
        context.plane.store.db.close();
        context = start();
      });
    }
    gateway.fault = () => {};
    while (context.checkpoints.behind().length > 0) await deliverNext(context, TOPIC);
    context.plane.store.db.close();
    assert.deepEqual(gateway.posts.map(({ message }) => message), notes);
  });
  await fc.assert(property, { seed: 7, numRuns: 25 });
});

const REFUSALS = [
  ["drops a post that the chat will never take", "INVALID_REQUEST", "chat not found", ["two"]],
  ["keeps a post while the channel is down", "UNAVAILABLE", "not running", ["one", "two"]],
  ["keeps a post while a scope is missing", "INVALID_REQUEST", "missing scope: operator.admin", ["one", "two"]],
];
for (const [rule, code, message, posted] of REFUSALS) {
  Deno.test(`delivery ${rule}`, async () => {
    await using it = open();
    for (const text of ["one", "two"]) it.store.append({ conversation: TOPIC }, { type: "note", text });
    const refusals = [new GatewayRpcError("conversations.send", { code, message }, [])];
    it.gateway.fault = () => refusals.length > 0 && Promise.reject(refusals.pop());
    await it.deliver().catch(() => it.deliver());
    assert.deepEqual(it.gateway.posts.map(({ message }) => message), posted);
  });
}

Deno.test("a post that the gateway has queued is not overtaken, and holds up the next for half a minute at most", async () => {
  await using it = open();
  for (const text of ["one", "two", "three"]) it.store.append({ conversation: TOPIC }, { type: "note", text });
  const postedAfter = async (status, laterMs) => {
    it.gateway.status = status;
    it.clock.aheadMs += laterMs;
    while (await deliverNext(it.context, TOPIC) === 0);
    return it.gateway.posts.length;
  };
  assert.deepEqual([await postedAfter("queued", 0), await postedAfter("queued", 10_000)], [1, 1]);
  assert.deepEqual([await postedAfter("queued", 20_000), await postedAfter("sent", 0)], [2, 3]);
  assert.deepEqual(it.logged, [`a post to ${TOPIC} is left as queued`]);
});

Deno.test("a secret that an agent streams in context is neither posted nor reported", async () => {
  await using it = open();
  const { sessionId } = await it.bind();
  it.plane.prompt("key", sessionId, `spell It is ${SECRET}.`);
  const { answer } = await until(() =>
    it.plane.status().map(({ lastRun }) => lastRun).find((run) => run?.state === "completed")
  );
  assert.deepEqual([answer, (await it.deliver()).at(-1)], ["It is ***.", "It is ***."]);
});

Deno.test("a bound topic hears each missed message once, but none from before the binding, and no stranger", async () => {
  await using it = open();
  assert.equal(await it.gateway.send("too early"), false);
  await it.bind();
  await it.deliver();
  const prompts = Array.from({ length: 40 }, (_, index) => `prompt ${index}`);
  for (const [index, prompt] of prompts.entries()) {
    await it.gateway.send(prompt, { from: index % 2 ? OWNER : LISTED });
    await it.gateway.send(index % 2 ? "/agent close" : "intrusion", { from: STRANGER });
  }
  await it.context.inbox.exchange();
  await it.context.inbox.sorted();
  await processInbound(it.context, TOPIC);
  // The server dies before it has told the plugin.
  it.context.inbox = new InboxClient(it.context, "server");
  await it.gateway.send("after a crash");
  await it.read();

  await until(() => it.runtime.prompts.includes("after a crash"));
  assert.deepEqual(it.runtime.prompts, [...prompts, "after a crash"]);
  assert.equal((await it.deliver()).filter((post) => post.includes("is not allowed here")).length, 1);
});

Deno.test("only a message written after a request was posted answers it", async () => {
  await using it = open();
  await it.bind();
  const say = async (...texts) => {
    for (const text of texts) await it.gateway.send(text);
    await it.read();
  };
  await say("ask, ask");
  await it.asking();
  await say("/agent approve");
  await it.gateway.send("/agent approve");
  await it.deliver();
  await say();
  assert.deepEqual(it.runtime.choices, []);

  await say("/agent approve");
  await until(() => it.runtime.choices.length === 1);
  await it.asking();
  await say("/agent approve");
  await it.deliver();
  await say("/agent deny");
  await until(() => it.runtime.choices.length === 2);
  assert.deepEqual(it.runtime.choices, ["yes", "no"]);
});

Deno.test("a direct chat that asked is answered, and read, apart from the others in its session", async () => {
  await using it = open();
  it.gateway.write(OWNER, "please");
  await it.spawn(DIRECT, { task: "ask", label: "" });
  const conversation = `${DIRECT}#conv_${OWNER}`;
  await it.asking();
  await it.deliver(conversation);
  assert.equal(await it.say("/agent deny", { sessionKey: DIRECT, from: LISTED }), "No request is open.");
  it.gateway.posts.pop();
  assert.equal(await it.gateway.send("yes", { sessionKey: DIRECT, from: LISTED }), false);
  assert.equal(await it.gateway.send("no prompt", { sessionKey: DIRECT }), false);
  await it.gateway.send("yes", { sessionKey: DIRECT });
  await it.read(conversation);
  await until(() => it.plane.status().length === 0);
  assert.deepEqual([it.runtime.prompts, it.runtime.choices], [["ask"], ["yes"]]);
  assert.match((await it.deliver(conversation)).at(-1), /Done\./);
  assert.ok(it.gateway.posts.every(({ conversationRef }) => conversationRef === `conv_${OWNER}`));
});

Deno.test("a client that is no chat is told where to find the outcome", async () => {
  await using it = open();
  it.gateway.rows.push({ role: "user", content: "please", __openclaw: { senderIsOwner: true } });
  const { runId, next } = await it.spawn(DIRECT, { task: "work" });
  assert.match(next, /agent_status gives the outcome/);
  assert.equal(it.store.run(runId).replyTo, null);
});

Deno.test("a spawn that is tried again makes one topic and one session", async () => {
  await using it = open();
  it.gateway.write(OWNER, "please");
  const spawn = () => it.spawn(TOPIC, { task: "work", thread: true });
  it.gateway.fault = (_, method) => method === "conversations.list" && it.gateway.topics[0] && Promise.reject(LOST);
  await assert.rejects(spawn, LOST);
  it.gateway.fault = () => {};
  assert.deepEqual(await spawn(), await spawn());
  assert.deepEqual(
    it.store.bindings().map(({ conversation }) => Number(conversation.split(":").at(-1))),
    it.gateway.topics,
  );
});

const NO_TOPIC = [
  ["in a direct chat", DIRECT, {}, {}, /only in a Telegram forum/],
  ["for an agent that is not allowed", TOPIC, { agentId: "b" }, {}, /not allowed/],
  ["with wrong arguments", TOPIC, { mode: "forever" }, {}, /arguments are wrong[^]*mode/],
  ["without the plugin", TOPIC, {}, { relay: undefined }, /--configure-gateway/],
  ["without the admin scope", TOPIC, {}, { scopes: ["operator.write"] }, /operator\.admin/],
];
for (const [what, sessionKey, params, gateway, reason] of NO_TOPIC) {
  Deno.test(`no topic is made ${what}`, async () => {
    await using it = open();
    Object.assign(it.gateway, gateway).write(OWNER, "please");
    await assert.rejects(it.spawn(sessionKey, { task: "work", thread: true, ...params }), reason);
    assert.deepEqual([it.gateway.topics, it.plane.status()], [[], []]);
  });
}

Deno.test("a group needs no mention while it is bound, and gets its own setting back without a reset", async () => {
  await using it = open();
  it.gateway.settings = { groupActivation: "mention" };
  await it.bind();
  it.gateway.fault = (when) =>
    when === "after" && it.gateway.settings.groupActivation === "always" && Promise.reject(LOST);
  await assert.rejects(settleActivation(it.context, TOPIC), LOST);
  it.gateway.fault = () => {};
  await settleActivation(it.context, TOPIC);
  assert.deepEqual([it.gateway.settings, unsettled(it.context)], [{ groupActivation: "always" }, []]);

  it.plane.unbind("unbind", TOPIC);
  await it.gateway.send("just too late");
  await settleActivation(it.context, TOPIC);
  assert.deepEqual([it.gateway.settings, it.gateway.resets], [{ groupActivation: "mention" }, 0]);
  await it.read();
  assert.match((await it.deliver()).at(-1), /reached no one/);
  assert.equal(await it.gateway.send("for the gateway's agent"), false);
});

Deno.test("bound chats are told once that the plugin is missing, unless it is soon back, and then that it is", async () => {
  await using it = open();
  await it.bind();
  await it.deliver();
  const { relay } = it.gateway;
  const postedAfter = async (laterMs, plugin?) => {
    it.clock.aheadMs += laterMs;
    it.gateway.relay = plugin;
    await it.context.inbox.exchange().catch(() => {});
    return (await it.deliver()).join();
  };
  assert.deepEqual([await postedAfter(0), await postedAfter(5_000, relay), await postedAfter(60_000)], ["", "", ""]);
  assert.match(await postedAfter(20_000), /no longer reach the coding agent.*lacks claw-acp's plugin/s);
  assert.equal(await postedAfter(20_000), "");
  assert.match(await postedAfter(0, relay), /reach the coding agent again/);
});

Deno.test("a conversation that another server has bound is not bound again", async () => {
  await using it = open();
  const params = { protocol: 1, serverId: "other", bound: ["telegram default -1 7"], asking: [], done: [] };
  await it.gateway.call("claw-acp.inbox", params);
  await assert.rejects(it.bind(), /Another agents' server/);
  assert.deepEqual(it.plane.status(), []);
});

Deno.test("a configured binding is kept, replaced and dropped as the configuration changes", async () => {
  await using it = open();
  const entry = {
    agentId: "a",
    label: "main",
    channel: "telegram",
    accountId: "default",
    peer: { kind: "group", id: "-1:topic:7" },
  };
  const start = async (...bindings) => {
    it.config.bindings = bindings;
    it.binder.dropUnconfigured();
    await until(() => it.store.openSessions().every(({ closing }) => !closing));
    for (const binding of bindings) await it.binder.restoreConfigured(binding);
    return it.store.bindingAt(TOPIC)?.sessionId;
  };
  const first = await start(entry);
  assert.equal(await start(entry), first);
  it.plane.unbind("unbind", TOPIC);
  assert.equal(await start(entry), first);
  const cwd = it.bench.folder("project/other");
  assert.equal(it.plane.find(await start({ ...entry, cwd })).cwd, cwd);
  assert.equal(await start(), undefined);
});

for (const [scope, model] of [["session", "p/m"], ["global", null]]) {
  Deno.test(`an earlier release's binding goes on, with its unread rows, where a model's scope is ${scope}`, async () => {
    await using it = open();
    const own = { model: "p/m", sendPolicy: null, permissionMode: "guarded", queueMode: "collect" };
    it.gateway.settings = { model: "claw-acp/silent", sendPolicy: "deny", permissionMode: "read-only" };
    it.gateway.modelSelectionTarget = scope;
    it.plane.spawn("earlier", { binding: { conversation: TOPIC, kind: "manual" } });
    for (const text of ["read", "unread"]) it.gateway.write(OWNER, text);
    it.gateway.write(STRANGER, "intrusion");
    const cursor = { key: it.gateway.rows[0].idempotencyKey, writtenAt: 1000 };
    const inbound = { cursor, displaced: { ...own, groupActivation: "mention" } };
    it.context.checkpoints.change(TOPIC, { outbound: { reference: "conv_t7" }, inbound });

    it.gateway.fault = (_, method) => method === "sessions.reset" && Promise.reject(LOST);
    await assert.rejects(processInbound(it.context, TOPIC), LOST);
    await assert.rejects(removeSilentProvider(it.context), /still pinned/);
    it.gateway.fault = () => {};
    await it.say("claimed");
    await removeSilentProvider(it.context);
    await until(() => it.runtime.prompts.includes("claimed"));
    assert.deepEqual(it.runtime.prompts, ["unread", "claimed"]);
    assert.deepEqual(it.gateway.settings, { ...own, model, groupActivation: "always" });
    assert.deepEqual([it.gateway.resets, it.gateway.providers], [1, { "claw-acp": null }]);

    it.plane.unbind("unbind", TOPIC);
    await settleActivation(it.context, TOPIC);
    assert.equal(it.gateway.settings.groupActivation, "mention");
  });
}

Deno.test("the code that /agent diff sent goes with its session", async () => {
  const changes = { files: [{ path: "a", change: "added" }], diff: { text: "+private code" } };
  await using it = open({ during: async (_folder, work) => [await work(), changes] });
  const retention = new Retention(it.store, 60_000_000);
  const holders = () => it.store.db.all("SELECT seq FROM acp_events WHERE json LIKE '%private code%'").length;
  await it.say("/agent spawn a --bind off Go", { sessionKey: DIRECT });
  await until(() => holders() === 1);
  const [{ sessionId }] = it.plane.status();
  it.plane.close("close", sessionId);
  await until(() => it.store.session(sessionId).state === "closed");
  it.clock.aheadMs += 60_000_000;
  await it.say("/agent diff", { sessionKey: DIRECT });
  assert.deepEqual([it.gateway.files.map(([, text]) => text), holders()], [["+private code"], 2]);
  assert.deepEqual([retention.prune(), holders()], [[sessionId], 0]);
});
