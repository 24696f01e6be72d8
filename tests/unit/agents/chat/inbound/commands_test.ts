import assert from "node:assert/strict";
import { GatewayRpcError } from "../../../../../src/gateway/link/frames.ts";
import { until } from "../../../../../harness/mod.ts";
import { DIRECT, LOST, open, SECRET, TOPIC } from "../fake_chat.ts";
import { LISTED, OWNER, STRANGER } from "../stored_rows.ts";

const idle = (it) => until(() => it.plane.status().every(({ state, queued }) => state === "idle" && !queued));

Deno.test("/agent spawn binds the topic, in the folder that a phone's keyboard names", async () => {
  await using it = open();
  const cwd = it.bench.folder("project/my shop");
  assert.match(await it.say("/agent spawn a —cwd “my shop” fix it"), /Messages here now go to/);
  await it.say("and then this");
  await idle(it);
  assert.deepEqual(it.plane.status().map((each) => [each.cwd, each.conversation]), [[cwd, TOPIC]]);
  assert.deepEqual(it.runtime.prompts, ["fix it", "and then this"]);
  assert.match(await it.say("/agent spawn a again"), /bound here already/);
});

Deno.test("/agent spawn --thread makes one topic and one run, though the line is lost on the way", async () => {
  await using it = open();
  it.gateway.fault = (_, method) => method === "conversations.list" && it.gateway.topics[0] && Promise.reject(LOST);
  await assert.rejects(it.say("/agent spawn —thread fix it"), LOST);
  it.gateway.fault = () => {};
  await it.read();
  await idle(it);
  assert.match((await it.deliver()).join(), /in a new thread/);
  assert.deepEqual(it.store.bindings().map(({ conversation }) => +conversation.split(":").at(-1)), it.gateway.topics);
  assert.deepEqual(it.runtime.prompts, ["fix it"]);
});

const REFUSED = [
  ["from a stranger", "/agent spawn a go", { from: STRANGER }, /is not allowed here/],
  ["for an agent that is not allowed", "/agent spawn b", {}, /not allowed/],
  ["for a built-in one that is not allowed", "/agent spawn Claude fix it", {}, /"claude" is not allowed/],
  ["outside the roots", "/agent spawn --cwd / go on", {}, /not a folder within/],
  ["with no task and no binding", "/agent spawn a --thread off", {}, /needs a task/],
  ["for a thread of a direct chat", "/agent spawn --thread go on", { sessionKey: DIRECT }, /only in a Telegram forum/],
];
for (const [what, text, options, reply] of REFUSED) {
  Deno.test(`/agent spawn is refused ${what}`, async () => {
    await using it = open();
    assert.match(await it.say(text, options), reply);
    assert.deepEqual(it.plane.status(), []);
  });
}

Deno.test("tasks and a cancel that waited long for the server are acted on, and other control words are not", async () => {
  await using it = open();
  await it.bind();
  await it.deliver();
  for (const text of ["ask", "/agent close", "/agent cancel", "last"]) await it.gateway.send(text);
  it.clock.aheadMs += 11 * 60_000;
  await it.read();
  await until(() => it.runtime.prompts.includes("last"));
  assert.match((await it.deliver()).join(), /not carried out: `\/agent close`/);
  assert.deepEqual(it.store.runs(it.plane.status()[0].sessionId, "cancelled").map(({ prompt }) => prompt), ["ask"]);
});

Deno.test("each person's direct chat is bound apart, until its session closes", async () => {
  await using it = open();
  const say = (text, from = OWNER) => it.say(text, { sessionKey: DIRECT, from });
  assert.match(await say("/acp spawn a --mode persistent --thread auto"), /Messages here now go to/);
  await say("mine");
  assert.equal(await say("not for the agent", LISTED), "");
  await idle(it);
  await say("/acp close");
  await until(() => it.plane.status().length === 0);
  await it.context.inbox.exchange();
  assert.deepEqual([await it.gateway.send("later", { sessionKey: DIRECT }), it.runtime.prompts], [false, ["mine"]]);
});

Deno.test("a chat that is not bound goes on by control words, with the latest session unless it names another", async () => {
  await using it = open();
  const say = (text) => it.say(text, { sessionKey: DIRECT });
  assert.match(await say("/agent spawn a --bind off --label first ask"), /Go on with `\/agent prompt TASK`/);
  await it.asking();
  await it.deliver(`${DIRECT}#conv_${OWNER}`);
  await say("what is the weather?");
  assert.match(await say("/agent approve always"), /Approved/);
  await say("/agent prompt ask once more");
  await idle(it);
  assert.deepEqual([it.runtime.prompts, it.runtime.choices], [["ask", "ask once more"], ["yes", "yes"]]);
  assert.deepEqual(it.store.bindings(), []);
  await say("/agent spawn a --bind off --label second another");
  await idle(it);
  await say("/agent close");
  await until(() => it.plane.status().length === 1);
  assert.equal(it.plane.status()[0].label, "first");
});

Deno.test("--thread auto binds this topic, or a new one if this is taken, and a one-shot session binds none", async () => {
  await using it = open();
  await it.say("/acp spawn a --mode oneshot once");
  await until(() => it.plane.closed().length === 1);
  for (const _ of [1, 2]) await it.say("/acp spawn a --thread auto");
  const topics = it.store.bindings().map(({ conversation }) => +conversation.split(":").at(-1));
  assert.deepEqual([new Set(topics), it.runtime.prompts], [new Set([7, it.gateway.topics[0]]), ["once"]]);
});

Deno.test("forwarded and quoted text is no control word and no answer, and reaches the agent marked", async () => {
  await using it = open();
  await it.bind();
  await it.say("ask");
  await it.asking();
  await it.deliver();
  await it.say("/agent approve", { ForwardedFrom: "Someone" });
  await it.say("yes", { BodyForAgent: "[Forwarded from Someone]\nyes" });
  await it.say("see this", { ReplyToBody: "```\n/agent approve" });
  assert.deepEqual(it.runtime.choices, []);
  assert.match(await it.say("No."), /Denied/);
  await idle(it);
  const [, forwarded, joined, reply] = it.runtime.prompts;
  assert.match(forwarded, /^The user forwarded this.*\n```\n\/agent approve\n```$/);
  assert.match(joined, /^The user forwarded this/);
  assert.match(reply, /^see this\n\nThat was a reply.*\n````\n```\n\/agent approve\n````$/);
});

Deno.test("an answer with a number is for that request alone, and a denial's reason reaches the agent", async () => {
  await using it = open();
  await it.bind();
  const next = async () => {
    await it.asking();
    await it.deliver();
    return it.plane.status()[0].asking.number;
  };
  await it.say("ask, ask");
  const first = await next();
  assert.match(await it.say(`/agent approve #${first}`, { from: STRANGER }), /not allowed/);
  assert.match(await it.say(`/agent approve #${first}`, { MessageSid: "1" }), /Approved/);
  const second = await next();
  assert.equal(await it.say(`/agent approve #${first}`), `Request #${first} is not open.`);
  assert.match(await it.say(`/agent deny #${second} use another name`), /Denied/);
  await idle(it);
  assert.deepEqual(it.runtime.choices, ["yes", "no"]);
  assert.match([...it.runtime.steers, ...it.runtime.prompts].join(), /use another name/);
});

Deno.test('"stop" cancels, "/new" is answered, and "/compact" and an unasked "yes" are tasks', async () => {
  await using it = open();
  await it.bind();
  await it.say("ask");
  await it.asking();
  await it.say("Stop!");
  await idle(it);
  assert.equal(it.plane.status()[0].lastRun.state, "cancelled");
  assert.match(await it.say("/new"), /To begin afresh/);
  for (const text of ["/compact@lab_bot now", "yes"]) await it.say(text);
  await idle(it);
  assert.deepEqual(it.runtime.prompts, ["ask", "/compact now", "yes"]);
});

Deno.test("a message that has to wait says so, and a steer does not wait", async () => {
  await using it = open();
  await it.bind();
  assert.doesNotMatch(await it.say("ask"), /Queued/);
  await it.asking();
  assert.match(await it.say("second"), /Queued behind 1 task\. The agent is waiting for an answer/);
  assert.match(await it.say("third"), /Queued behind 2 tasks/);
  assert.match(await it.say("/agent steer go left"), /Passed to the running task/);
  await it.say("/agent deny");
  await idle(it);
  assert.match(await it.say("/agent steer go right"), /queued as a task/);
  await idle(it);
  assert.deepEqual([it.runtime.steers, it.runtime.prompts], [["go left"], ["ask", "second", "third", "go right"]]);
});

Deno.test("a run that reaches the time limit fails, and the next one runs", async () => {
  await using it = open();
  it.config.longestRunMs = 600_000;
  const { sessionId } = await it.bind();
  const [first, second] = ["ask", "next"].map((task) => it.plane.prompt(task, sessionId, task).runId);
  await it.asking();
  it.clock.aheadMs += 500_000;
  it.plane.sweep();
  assert.ok(it.plane.status()[0].asking);
  it.clock.aheadMs += 100_000;
  it.plane.sweep();
  await idle(it);
  assert.match(it.store.run(first).error, /time limit of 10 min/);
  assert.equal(it.store.run(second).state, "completed");
});

Deno.test("model, mode, sessions, doctor and help answer in the chat", async () => {
  await using it = open();
  it.runtime.offered = {
    model: { current: "s", choices: [{ value: "s", name: "Small" }, { value: "l", name: "Large" }] },
  };
  await it.bind();
  await idle(it);
  assert.match(await it.say("/agent model"), /The model is `s`.*\n.*`s`, `l`/);
  assert.match(await it.say("/agent model huge"), /no model "huge"/);
  assert.match(await it.say("/agent model large"), /the model is `l`/);
  await it.say("work");
  await idle(it);
  assert.equal(it.runtime.offered.model.current, "l");
  assert.match(await it.say("/agent mode"), /no choice of mode/);
  assert.match(await it.say("/agent sessions"), /idle in .*, bound here/);
  assert.match(await it.say("/agent doctor"), /✗ `tools` Not published/);
  assert.match(await it.say("/agent"), /\/agent spawn \[AGENT\]/);
  assert.deepEqual(it.runtime.prompts, ["work"]);
});

Deno.test("/agent status and /agent close give the agent's own session id", async () => {
  await using it = open();
  await it.say("/agent spawn a");
  await idle(it);
  const [{ sessionId, agentSessionId }] = it.plane.status();
  assert.match(await it.say("/agent status"), new RegExp(`own session id: \`${agentSessionId}\``));
  const reply = await it.say("/agent close");
  await until(() => it.plane.find(sessionId).state === "closed");
  assert.match(`${reply}${await it.deliver()}`, new RegExp(`the agent's own is \`${agentSessionId}\``));
});

for (const [where, sessionKey] of [["a topic", TOPIC], ["a direct chat", DIRECT]]) {
  Deno.test(`/agent spawn tells ${where} that its agent may act without asking`, async () => {
    await using it = open();
    assert.equal((await it.say("/agent spawn a work", { sessionKey })).match(/cannot be made to ask/g)?.length, 1);
  });
}

Deno.test("a secret in a task does not name its thread", async () => {
  await using it = open();
  await it.say(`/agent spawn --thread log in with ${SECRET}`);
  assert.deepEqual(it.gateway.topicNames, ["a: log in with ***"]);
});

Deno.test("no part of a secret in a request's title is reported, posted or stored", async () => {
  await using it = open();
  // A chat's line is cut within the secret.
  it.runtime.title = `${"x".repeat(148)} ${SECRET}`;
  await it.bind();
  await it.say("ask");
  await it.asking();
  await it.deliver();
  const told = [JSON.stringify(it.plane.status()), await it.say("/agent status"), await it.say("/agent approve")];
  assert.match(told.at(-1), /Approved/);
  const stored = JSON.stringify(it.store.db.all("SELECT result FROM acp_idempotency"));
  assert.deepEqual([...told, stored].filter((text) => text.includes(SECRET.slice(0, 10))), []);
});

Deno.test("a request of which the chat has refused a part cannot be approved there", async () => {
  await using it = open();
  it.runtime.title = "rm a\n".repeat(400);
  const { sessionId } = await it.bind();
  await it.deliver();
  it.plane.prompt("key", sessionId, "ask");
  await it.asking();
  const refusals = [new GatewayRpcError("conversations.send", { code: "INVALID_REQUEST", message: "no" }, [])];
  it.gateway.fault = () => refusals.length > 0 && Promise.reject(refusals.pop());
  const posts = await it.deliver();
  assert.doesNotMatch(await it.say("/agent approve"), /Approved/);
  assert.deepEqual(it.runtime.choices, []);
  assert.match(posts.join(), /^A permission request could not be posted/);
});

Deno.test("cancelling a bound session's run does not drop another session's request", async () => {
  await using it = open();
  const { sessionId } = await it.bind();
  await idle(it);
  it.plane.spawn("other", { task: "ask", replyTo: TOPIC });
  await it.asking();
  it.plane.prompt("prompt", sessionId, "work");
  it.plane.cancel("cancel", sessionId);
  assert.match((await it.deliver()).join(), /asks for permission/);
  assert.match(await it.say("/agent approve"), /Approved/);
});

Deno.test("/agent resume lists an agent's own sessions, and a number keeps the meaning that it had in that list", async () => {
  await using it = open();
  const listed = (sessionId, title, day) => ({ sessionId, title, cwd: it.bench.project, updatedAt: `2026-01-0${day}` });
  assert.match(await it.say("/agent resume 1"), /no session 1 in/);
  assert.match(await it.say("/agent resume"), /has no session of its own/);
  it.runtime.listed = [listed("old", "Fix the cart", 1), listed("new", "Add tests", 2)];
  assert.match(await it.say("/agent resume"), /1\. `Add tests`.*\n2\. `Fix the cart`/);
  it.runtime.listed.push(listed("newest", "Later", 3));
  const takenUp = [];
  it.runtime.ensureSession = (...args) => (takenUp.push(JSON.stringify(args)), Promise.resolve("old"));
  assert.match(await it.say("/agent resume 2 go on"), /Messages here now go to/);
  await idle(it);
  assert.match(takenUp[0], /"old"/);
  assert.deepEqual(it.runtime.prompts, ["go on"]);
  assert.match(await it.say("/agent sessions"), /bound here, on `go on`/);
});

Deno.test("/agent undo takes back the last run's changes, names the files, and tells the agent once", async () => {
  const changes = { files: [{ path: "a.txt", change: "added" }], diff: { text: "+a" } };
  const undo = () => Promise.resolve({ files: changes.files, savedIn: "/saved" });
  await using it = open({ during: async (...args) => [await args.find((each) => each.call)(), changes], undo });
  assert.equal(await it.say("/agent undo"), "No run has ended here.");
  await it.say("/agent spawn a work");
  await idle(it);
  await it.deliver();
  assert.equal(
    await it.say("/agent undo"),
    "Took back the changes to 1 file: `a.txt`. What was replaced is saved in `/saved`.",
  );
  for (const task of ["/compact", "next", "last"]) {
    await it.say(task);
    await idle(it);
  }
  assert.deepEqual(it.runtime.attached.map(([note]) => /undone.*a\.txt/.test(note?.text)), [false, false, true, false]);
});

Deno.test("an answer without a number counts only if it replies to nothing, or to the request", async () => {
  await using it = open();
  await it.bind();
  await it.say("ask");
  await it.asking();
  await it.deliver();
  for (const text of ["yes", "/agent approve"]) assert.match(await it.say(text, { ReplyToId: "3" }), /is no answer/);
  assert.deepEqual(it.runtime.choices, []);
  const { messageId } = it.context.checkpoints.of(TOPIC).outbound.asked;
  assert.match(await it.say("yes", { ReplyToId: messageId }), /Approved/);
});

Deno.test("a yes that was meant for a request which has since ended is no task", async () => {
  await using it = open();
  const { sessionId } = await it.bind();
  await it.say("ask");
  await it.asking();
  await it.deliver();
  await it.gateway.send("yes");
  it.clock.aheadMs += 1000;
  it.plane.cancel("cancel", sessionId);
  await idle(it);
  await it.read();
  assert.match((await it.deliver()).join(), /No request is open/);
  it.clock.aheadMs += 1000;
  await it.say("no");
  await idle(it);
  assert.deepEqual(it.runtime.prompts, ["ask", "no"]);
});

Deno.test("a control word or a yes also grows old while the server holds it", async () => {
  await using it = open();
  await it.bind();
  for (const text of ["/agent close", "yes"]) await it.gateway.send(text);
  await it.context.inbox.exchange();
  it.clock.aheadMs += 11 * 60_000;
  await it.read();
  assert.equal((await it.deliver()).join().match(/not carried out/g).length, 2);
});

Deno.test("a message on which the server fails is answered, and holds up no later one", async () => {
  await using it = open();
  it.context.checks = () => Promise.reject(new TypeError("a fault"));
  assert.match(await it.say("/agent doctor"), /failed on that message/);
  assert.match(it.logged.join(), /a fault/);
  assert.equal(await it.say("/agent sessions"), "No session is open.");
});

Deno.test("a request that the gateway has only queued is answered by its number alone", async () => {
  await using it = open();
  await it.bind();
  const queued = new GatewayRpcError("message.action", {
    message: "Later.",
    details: { code: "OUTBOUND_DELIVERY_QUEUED" },
  }, []);
  it.gateway.fault = (_, method) => method === "message.action" && Promise.reject(queued);
  await it.say("ask");
  await it.asking();
  await it.deliver();
  it.clock.aheadMs += 5_000;
  assert.match(await it.say("yes"), /may not have reached this chat/);
  assert.match(await it.say(`/agent approve #${it.plane.status()[0].asking.number}`), /Approved/);
});
