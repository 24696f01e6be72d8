import * as acp from "@agentclientprotocol/sdk/unstable";
import assert from "node:assert/strict";
import { AgentClient } from "../../../src/client/agent_client.ts";
import { Controller } from "../../../src/terminal/controller.ts";

const options = [{ optionId: "yes", name: "Yes", kind: "allow_once" }];
const SEARCH = { call: { name: "web_search", title: "Search", kind: "search" }, options };
const EDIT = { call: { name: "edit", title: "Edit", kind: "edit" }, options };
const WANTED = new AbortController().signal;

/** A controller in an open thread, whose agent answers each prompt with `onPrompt`. */
async function conversation(onPrompt, view = {}, attachments = []) {
  const client = new AgentClient(
    acp.agent({ name: "stub" })
      .onRequest("initialize", () => ({ protocolVersion: acp.PROTOCOL_VERSION }))
      .onRequest("session/new", () => ({ sessionId: crypto.randomUUID() }))
      .onRequest("session/prompt", ({ params }) => onPrompt(params.prompt)),
  );
  const controller = new Controller(client, { cwd: "/project", attachments }, view);
  await client.initialize();
  await controller.open({ cwd: "/project" });
  return { controller, [Symbol.dispose]: () => client.close() };
}

for (const [name, view] of [["a view of turns", { onEvent() {} }], ["a follower", {}]]) {
  Deno.test(`for ${name}, only the first prompt has the attachments, and a failure is an ending`, async () => {
    const sent = [];
    const onPrompt = (prompt) => {
      if (sent.push(prompt.map(({ type }) => type)) > 1) throw new Error("No more");
      return { stopReason: "max_tokens" };
    };
    using open = await conversation(onPrompt, view, [{ type: "resource", resource: { uri: "file:///a", text: "a" } }]);
    const say = (text) => open.controller.prompt(open.controller.promptOf(text));
    assert.deepEqual(await say("one"), { type: "turn_completed", reason: "max_tokens" });
    assert.deepEqual(await say("two"), { type: "turn_failed", message: "No more." });
    assert.deepEqual(sent, [["text", "resource_link"], ["text"]]);
    assert.equal(open.controller.activity, undefined);
  });
}

Deno.test("what is attached in a thread does not follow into another, and a file of the command line does", async () => {
  const [file, output, late] = ["file", "output", "late"].map((text) => ({ type: "text", text }));
  using open = await conversation(() => {}, {}, [file]);
  const { controller } = open;
  const { id } = controller.thread;
  controller.attach(id, output);
  assert.deepEqual(controller.beginning.attachments, [file, output]);
  await controller.open({ cwd: "/project" });
  controller.attach(id, late);
  assert.deepEqual(controller.promptOf("Go").slice(1), [file]);
});

Deno.test("a harmless call is approved unasked only while a turn of ours works in this thread", async () => {
  const reply = Promise.withResolvers();
  using open = await conversation(() => reply.promise, { choose: () => "asked" });
  const { controller } = open;
  assert.equal(await controller.choose(SEARCH, WANTED), "asked");
  const ending = controller.prompt(controller.promptOf("go"));
  assert.equal(await controller.choose(SEARCH, WANTED), "yes");
  assert.equal(await controller.choose(SEARCH, WANTED, false), "asked");
  assert.equal(await controller.choose(EDIT, WANTED), "asked");
  controller.cancel();
  assert.equal(await controller.choose(SEARCH, WANTED), "asked");
  reply.resolve({ stopReason: "cancelled" });
  assert.deepEqual(await ending, { type: "turn_cancelled", elsewhere: false });
});

Deno.test("a view with a policy is asked about a harmless call too", async () => {
  const reply = Promise.withResolvers();
  using open = await conversation(() => reply.promise, { hasPolicy: true, choose: () => "asked" });
  const ending = open.controller.send(open.controller.promptOf("go"));
  assert.equal(await open.controller.choose(SEARCH, WANTED), "asked");
  reply.resolve({ stopReason: "end_turn" });
  await ending;
});

Deno.test("a request waits for the one before it, and is not shown if it lapses meanwhile", async () => {
  const [answer, lapse] = [Promise.withResolvers(), new AbortController()];
  let shown = 0;
  using open = await conversation(() => {}, { choose: () => (shown++, answer.promise) });
  const both = [WANTED, lapse.signal].map((signal) => open.controller.choose(EDIT, signal));
  await new Promise((resolve) => setTimeout(resolve));
  lapse.abort();
  answer.resolve("yes");
  assert.deepEqual([await Promise.all(both), shown], [["yes", undefined], 1]);
});
