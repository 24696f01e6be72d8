/** Delivery from the real store to a fake gateway, on a clock that only the test moves. */
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import * as fc from "fast-check";
import { Checkpoints } from "../../../../../src/agents/chat/checkpoints.ts";
import { budgetWaitMs } from "../../../../../src/agents/chat/outbound/budget.ts";
import { deliverNext } from "../../../../../src/agents/chat/outbound/delivery.ts";
import { MIGRATIONS, openPlaneDatabase } from "../../../../../src/agents/plane/schema.ts";
import { Store } from "../../../../../src/agents/plane/store.ts";
import { Failure } from "../../../../../src/common/errors.ts";
import { GatewayRpcError } from "../../../../../src/gateway/link/frames.ts";
import { Database } from "../../../../../src/ledger/sqlite.ts";
import { Workbench } from "../../../../../harness/mod.ts";

const topic = (id, group = 1) => `agent:main:telegram:group:-${group}:topic:${id}`;
const [TOPIC, SIBLING, ELSEWHERE] = [topic(7), topic(8), topic(7, 2)];
const LOST = new Failure("unreachable", "The line is down.");

const says = (text, offset = 0) => ({ type: "text_delta", channel: "answer", step: 0, offset, text });
const runs = (line) => ({ type: "tool_started", id: line, call: { title: "bash", input: { command: line } } });
const note = (text) => ({ type: "note", text });
const END = { type: "turn_completed", reason: "end_turn" };
const REQUEST = { type: "permission_asked", title: "rm x" };
const LONG = `# Report\r\n\n${"Vec<T> MEDIA:a \\n @b é\n\n".repeat(200)}`;
const refusal = (error) => new GatewayRpcError("send", { code: "UNAVAILABLE", message: "No.", ...error }, []);
const range = (count) => Array.from({ length: count }, (_, index) => index);

class World implements AsyncDisposable {
  readonly #bench = new Workbench();
  readonly #known = new Map();
  /** The messages as they read now. */
  readonly posts = [];
  /** When each post or edit was made. */
  readonly calls = [];
  readonly logged = [];
  channel = "telegram";
  now = 1_000_000;
  /** Throws to fail a call, which is asked "before" and "after" it has its effect. */
  fault = (_when, _method) => {};
  context;

  constructor(prepare = (_directory) => {}) {
    prepare(this.#bench.folder("state"));
    this.restart();
    for (const each of [TOPIC, SIBLING, ELSEWHERE]) this.context.checkpoints.begin(each, each);
  }

  restart(): void {
    this.context?.plane.store.db.close();
    const db = openPlaneDatabase(this.#bench.folder("state"));
    db.exec("PRAGMA synchronous = OFF");
    const store = new Store(db, (text) => text, () => this.now);
    const config = { coalesceIdleMs: 300, maxChunkChars: 1200 };
    const log = (line) => this.logged.push(line);
    this.context = {
      gateway: this,
      config,
      plane: { store },
      checkpoints: new Checkpoints(store),
      log,
    };
  }

  /** Like the real gateway after a restart, it knows the ids of texts and not those of files. */
  async call(method, { params, action, ...request }, reply) {
    const name = action ? `action ${action}` : method;
    await this.fault("before", name);
    const {
      operationId = action === "send" && request.idempotencyKey,
      query,
      to,
      conversationRef = to,
      message: text,
      buffer,
      filename,
    } = { ...request, ...params };
    if (this.#known.has(operationId)) assert.equal(text, this.posts[this.#known.get(operationId)].text);
    else if (text) {
      this.calls.push(this.now);
      const buttons = params?.presentation?.blocks.flatMap(({ buttons }) => buttons);
      const post = { to: conversationRef, text, filename, bytes: buffer && Buffer.from(buffer, "base64"), buttons };
      this.posts[action === "edit" ? params.messageId : this.posts.length] = post;
      if (operationId) this.#known.set(operationId, this.posts.length - 1);
    }
    await this.fault("after", name);
    const found = { conversationRef: query, channel: this.channel, accountId: "default", target: query };
    const messageId = String(this.#known.get(operationId) ?? this.posts.length - 1);
    return reply?.parse({ status: "sent", messageId, channelId: "9", conversations: [found] });
  }

  get texts(): string[] {
    return this.posts.map(({ text }) => text);
  }

  /** Runs each command, with time for it to be shown. */
  async run(...commands): Promise<void> {
    for (const command of commands) {
      this.add([runs(command)]);
      await this.pass(11_000);
    }
  }

  add(events, conversation = TOPIC): void {
    const { store } = this.context.plane;
    store.atomically(() => events.forEach((event) => store.append({ conversation }, event)), { durable: false });
  }

  /** Lets `ms` go by, and gives the texts that were posted meanwhile. */
  async pass(ms = 0): Promise<string[]> {
    const [before, end] = [this.posts.length, this.now + ms];
    while (true) {
      const waits = [];
      for (const each of this.context.checkpoints.behind()) waits.push(await deliverNext(this.context, each));
      const next = this.now + Math.min(...waits.map((wait) => wait ?? Infinity));
      this.now = Math.min(next, end);
      if (next > end) return this.posts.slice(before).map(({ text }) => text);
    }
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.context.plane.store.db.close();
    await this.#bench[Symbol.asyncDispose]();
    assert.deepEqual(this.logged, []);
  }
}

for (const [channel, mostLines] of [["telegram", 24], ["discord", 17]]) {
  Deno.test(`on ${channel}, twenty steps are one message that keeps the latest, and the answer does not wait`, async () => {
    await using it = new World();
    it.channel = channel;
    for (const step of range(20)) {
      it.add([says(`Step ${step}.`), runs(`make ${step}`)]);
      await it.pass(1_000);
      assert.ok(it.texts[0].split("\n").length <= mostLines);
    }
    it.add([says("All done."), END]);
    assert.deepEqual(await it.pass(), ["All done."]);
    assert.deepEqual([it.posts.length, it.calls.length], [2, 4]);
    const [count, ...steps] = it.texts[0].split("\n\n");
    assert.deepEqual([count, steps.at(-1)], [`… ${40 - steps.length} earlier steps`, "▸ `make 19`"]);
  });
}

Deno.test("the progress message outlasts a restart and a reply, marks a failure in place, and ends with its run", async () => {
  await using it = new World();
  await it.run("a");
  it.restart();
  it.add([note("Running."), { type: "tool_finished", id: "a", outcome: { ok: false } }]);
  await it.run("b");
  it.add([runs("c"), END]);
  await it.run("a");
  assert.deepEqual(it.texts, ["✗ `a` failed\n▸ `b`\n▸ `c`", "Running.", "Done.", "▸ `a`"]);
});

Deno.test("more than a few words are a post of their own, and later steps come below them", async () => {
  await using it = new World();
  const finding = "word ".repeat(239).trim();
  await it.run("a");
  it.add([says(finding)]);
  await it.run("make b", "make c", "make d");
  assert.deepEqual(it.texts, ["▸ `a`", finding, "▸ `make b`\n▸ `make c`\n▸ `make d`"]);
});

Deno.test("in a Discord direct chat, progress is edited by the id of its channel", async () => {
  await using it = new World();
  it.channel = "discord";
  it.context.checkpoints.begin(TOPIC, "user:5");
  await it.run("a", "b", "c");
  assert.deepEqual(it.posts.map(({ to, text }) => [to, text]), [["channel:9", "▸ `a`\n▸ `b`\n▸ `c`"]]);
});

Deno.test("an unknown channel is asked for no edit and no buttons", async () => {
  await using it = new World();
  it.channel = "irc";
  it.fault = (_when, method) => assert.doesNotMatch(method, /^action/);
  await it.run("a", "b");
  it.add([REQUEST]);
  assert.match((await it.pass()).join(), /\/agent approve/);
  assert.deepEqual(it.texts.slice(0, -1), ["▸ `a`", "▸ `b`"]);
});

for (const retryable of [false, true]) {
  Deno.test(`the steps of an edit that is refused ${retryable ? "for now" : "for good"} begin a new message`, async () => {
    await using it = new World();
    await it.run("a");
    it.fault = (_when, method) => method === "action edit" && Promise.reject(refusal({ retryable }));
    await it.run("b");
    it.fault = () => {};
    await it.run("c");
    assert.deepEqual(it.texts, ["▸ `a`", "▸ `b`\n▸ `c`"]);
    assert.match(it.logged.splice(0).join("|"), /^a message in \S+ is not edited[^|]*No\.[^|]*$/);
  });
}

for (const moment of ["before", "after"]) {
  Deno.test(`a line that is lost ${moment} an edit neither loses nor doubles a step or the answer`, async () => {
    await using it = new World();
    await it.run("a");
    it.fault = (when, method) => when === moment && method === "action edit" && Promise.reject(LOST);
    it.add([runs("b"), says("Fixed."), END]);
    await assert.rejects(it.pass(), LOST);
    it.fault = () => {};
    it.restart();
    await it.pass();
    assert.deepEqual(it.texts, ["▸ `a`\n▸ `b`", "Fixed."]);
  });
}

Deno.test("a request's buttons outlast a stranger's tap, and go once it is closed", async () => {
  await using it = new World();
  it.add([REQUEST]);
  await it.pass(60_000);
  assert.deepEqual(it.posts[0].buttons[0], {
    ...{ label: "Allow", style: "success", reusable: true },
    action: { type: "command", command: "/agent approve #1" },
  });
  assert.deepEqual(it.context.checkpoints.of(TOPIC).outbound.asked.messageId, "0");
  it.restart();
  it.add([{ type: "request_closed", request: 1 }, REQUEST]);
  await it.pass();
  assert.deepEqual(it.posts.map(({ buttons }) => buttons?.length), [undefined, 3]);
  assert.match(it.texts[0], /rm x\n```\n\nRequest #1 is closed\.$/);
  it.add([{ type: "turn_failed", message: "The server was killed." }]);
  await it.pass();
  assert.match(it.texts[1], /Request #3 is closed\.$/);
  assert.deepEqual(it.context.checkpoints.behind(), []);
});

Deno.test("a request that is closed before its turn is not posted", async () => {
  await using it = new World();
  it.add([REQUEST, { type: "request_closed", request: 1 }, note("Denied at the desk.")]);
  assert.deepEqual(await it.pass(), ["Denied at the desk."]);
});

Deno.test("a request whose buttons are refused is posted without them", async () => {
  await using it = new World();
  it.fault = (_when, method) => method === "action send" && Promise.reject(refusal());
  it.add([REQUEST]);
  assert.match((await it.pass()).join("|"), /^[^|]*rm x[^|]*\/agent approve[^|]*$/);
  assert.match(it.logged.splice(0).join(), /without buttons/);
});

Deno.test("a request that is in doubt is repeated under the same id", async () => {
  await using it = new World();
  it.fault = (when, method) => when === "after" && method === "action send" && Promise.reject(LOST);
  it.add([REQUEST]);
  await assert.rejects(it.pass(), LOST);
  it.fault = () => {};
  it.restart();
  await it.pass();
  assert.equal(it.posts.length, 1);
});

Deno.test("edits are spent from the budget", async () => {
  await using it = new World();
  await it.run("a", "b", "c");
  it.add(range(20).map((index) => note(`Reply ${index}`)));
  assert.equal((await it.pass()).length, 13);
});

Deno.test("on Discord each message of an answer is spent from the budget, and one of many lines is a file", async () => {
  await using it = new World();
  it.channel = "discord";
  const code = (lines) => `\`\`\`\n${range(lines).join("\n")}\n\`\`\``;
  it.add([says(code(40)), END, says(code(70)), END]);
  await it.pass();
  assert.deepEqual(it.posts.map(({ text, filename }) => filename ?? text.split("\n").length), [
    17,
    17,
    12,
    "answer.md",
  ]);
  assert.equal(it.context.checkpoints.sentPosts().length, 4);
});

Deno.test("the topics of a group share a budget, which a restart does not renew", async () => {
  await using it = new World();
  for (const each of [TOPIC, SIBLING]) it.add(range(10).flatMap((run) => [says(`Answer ${run}`), END]), each);
  assert.equal((await it.pass()).length, 14);
  it.restart();
  it.add([says("Another group"), END], ELSEWHERE);
  assert.deepEqual(await it.pass(59_999), ["Another group"]);
  assert.equal((await it.pass(1)).length, 6);
});

Deno.test("a reply passes answers that have spent their budget, and a request passes replies", async () => {
  await using it = new World();
  it.add(range(20).flatMap(() => [says("word ".repeat(200)), END]));
  await it.pass();
  it.add([note("one"), note("two"), note("three")]);
  assert.deepEqual(await it.pass(), ["one", "two"]);
  it.add([runs("rm x"), REQUEST]);
  assert.match((await it.pass()).join(), /^The agent asks[^,]*rm x/);
});

Deno.test("however posts are asked for, a group gets at most 18 in any minute", () => {
  const wish = fc.tuple(fc.nat(4_000), fc.nat(3), fc.constantFrom("request", "reply", "result", "progress"));
  const property = fc.property(fc.array(wish, { minLength: 80, maxLength: 120 }), (wishes) => {
    const sent = [];
    let now = 0;
    for (const [laterMs, id, priority] of wishes) {
      now += laterMs;
      if (budgetWaitMs(sent, topic(id), priority, now) === 0) sent.push({ conversation: topic(id), at: now });
    }
    assert.ok(sent.length > 18 && sent.slice(18).every(({ at }, index) => at - sent[index].at >= 60_000));
  });
  return fc.assert(property, { seed: 7, numRuns: 30 });
});

Deno.test("a clock that is set back holds up no post", () => {
  const sent = range(18).map(() => ({ conversation: TOPIC, at: 3_600_000 }));
  assert.equal(budgetWaitMs(sent, TOPIC, "progress", 0), 0);
});

Deno.test("a close posts the answers that wait as one file, and leaves the stored events", async () => {
  await using it = new World();
  it.add(range(40).flatMap(() => [says("x".repeat(1000)), END]));
  await it.pass();
  it.add([{ type: "stop_requested" }]);
  it.restart();
  assert.deepEqual(await it.pass(), ["The answers that were still waiting are attached."]);
  assert.equal(String(it.posts.at(-1).bytes), Array(26).fill("x".repeat(1000)).join("\n\n"));
  assert.deepEqual(await it.pass(600_000), []);
  assert.equal(it.context.plane.store.eventsFor(TOPIC, 0).length, 81);
});

Deno.test("an answer that the chat refuses as text comes as a file, and is not tried for ever", async () => {
  await using it = new World();
  const refused = refusal({ code: "INVALID_REQUEST" });
  it.fault = (_when, method) => method === "conversations.send" && Promise.reject(refused);
  it.add([says("Use Vec<T>."), END]);
  await it.pass();
  assert.deepEqual(it.posts.map(({ bytes }) => String(bytes)), ["Use Vec<T>."]);
  it.fault = (_when, method) => method.endsWith("send") && Promise.reject(refused);
  it.add([says("Again."), END]);
  assert.deepEqual(await it.pass(600_000), []);
  assert.equal(it.logged.splice(0).length, 3);
});

Deno.test("an answer whose code had to be escaped comes with an exact copy, and no other does", async () => {
  await using it = new World();
  const answer = 'Try:\n\n```c\nputs("a\\n");\n```';
  it.add([says("Vec<T>:\n\n```\nVec<T>\n```"), END, says(answer), END]);
  await it.pass(60_000);
  assert.deepEqual(it.posts.map(({ bytes }) => bytes && String(bytes)), [undefined, undefined, answer]);
  it.fault = (_when, method) => method === "send" && Promise.reject(refusal());
  it.add([says(answer), END]);
  assert.match((await it.pass(60_000)).join("|"), /^Try:[^|]*\|`answer.md` could not be sent \([^|]*\)\.$/);
});

Deno.test("a long answer goes as one file with its exact bytes", async () => {
  await using it = new World();
  it.add([says(LONG.slice(0, 15))]);
  await it.pass(1_000);
  it.add([says(LONG.slice(15), 15)]);
  assert.deepEqual(await it.pass(30_000), []);
  it.add([END]);
  await it.pass();
  assert.deepEqual(it.posts.map(({ to, filename, bytes }) => [to, filename, bytes]), [
    [TOPIC, "answer.md", Buffer.from(LONG)],
  ]);
});

Deno.test("a diff that is not UTF-8 keeps its bytes", async () => {
  await using it = new World();
  it.add([{ ...note("The diff."), file: { name: "a.diff", text: "+caf\xe9\n", encoding: "latin1" } }]);
  await it.pass();
  assert.deepEqual([...it.posts[0].bytes], [0x2b, 0x63, 0x61, 0x66, 0xe9, 0x0a]);
});

const FILE_FAULTS = [
  ["is sent later if the gateway was away", "before", "conversations.list", LOST, 1, /^The whole answer[^|]*$/],
  ["is sent later if the gateway was starting", "before", "send", refusal({ retryable: true }), 1, /^[^|]*$/],
  ["is not sent again if its receipt was lost", "after", "send", LOST, 1, /\|`answer.md` may not have arrived/],
  ["is said to be in doubt if it was lost on the way", "before", "send", LOST, 0, /^`answer.md` may not have/],
  [
    "is left to a gateway that has queued it",
    "after",
    "send",
    refusal({
      details: { code: "OUTBOUND_DELIVERY_QUEUED" },
    }),
    1,
    /^[^|]*$/,
  ],
  ["begins as text if it is refused", "before", "send", refusal(), 0, /could not be sent .*No\..*first 4000[^]*Report/],
];
for (const [rule, moment, failing, error, files, texts] of FILE_FAULTS) {
  Deno.test(`a file ${rule}`, async () => {
    await using it = new World();
    const errors = [error];
    it.fault = (when, method) => when === moment && method === failing && errors[0] && Promise.reject(errors.pop());
    it.add([says(LONG), END]);
    await it.pass().catch((thrown) => assert.equal(thrown, error));
    it.restart();
    await it.pass(60_000);
    assert.equal(it.posts.filter(({ bytes }) => bytes).length, files);
    assert.match(it.posts.map(({ text }) => text).join("|"), texts);
  });
}

Deno.test("a post that is in doubt is repeated as it was, before anything that could have joined it", async () => {
  await using it = new World();
  it.add([runs("one")]);
  it.fault = (when, method) => when === "after" && method === "conversations.send" && Promise.reject(LOST);
  await assert.rejects(it.pass(1_000), LOST);
  it.fault = () => {};
  it.restart();
  it.add([runs("two"), END]);
  await it.pass();
  assert.deepEqual(it.texts, ["▸ `one`\n▸ `two`", "Done."]);
});

Deno.test("a request that is refused as a file invites no answer to its beginning", async () => {
  await using it = new World();
  it.fault = (_when, method) => method === "send" && Promise.reject(refusal());
  it.add([{ ...REQUEST, command: `${"echo fine\n".repeat(500)}rm -rf x` }]);
  assert.match((await it.pass(60_000)).join("|"), /^A permission request could not be posted[^|]*$/);
});

/** What gateways cut out of code today, and markers that none has yet. */
const MARKERS = [
  ["<previous_response>", "</previous_response>"],
  ["< Yet-Unknown a='b'>", "</yet-unknown>"],
  ["<<<BEGIN>>>", "<<<END>>>"],
  ["[Internal task completion event]", "Action: none"],
  ["\uE200cite\uE202", "\uE201."],
  ["{{", "}}"],
  ["\nHIDE", "\nSHOW"],
  ["```", "````"],
];
for (const [opening, closing] of MARKERS) {
  Deno.test(`a request shows its whole command, and no ${JSON.stringify(opening)} for a gateway to find`, async () => {
    await using it = new World();
    const command = `echo ${opening}; rm -rf ./x_y; echo ${closing}`;
    it.add([{ type: "permission_asked", title: "echo", command }]);
    const [, code] = (await it.pass()).join().match(/\n`{3,}\n([^]*)\n`{3,}\n/);
    assert.equal(code.replaceAll("\u2060", ""), command);
    assert.deepEqual([opening, closing, "rm -rf ./x_y"].map((part) => code.includes(part)), [false, false, true]);
  });
}

Deno.test("a request spells out the characters that a chat would drop or obey", async () => {
  await using it = new World();
  it.add([{ type: "permission_asked", title: "ls", command: "ls\t\u202Ea\0\r\x1b" }]);
  assert.match((await it.pass())[0].replaceAll("\u2060", ""), /\nls\t\\u\{202e\}a\\u\{0\}\\u\{d\}\\u\{1b\}\n/);
});

Deno.test("the first release's pending pieces are posted once, unchanged, and within the budget", async () => {
  const texts = range(20).map((index) => `Vec<\u2060T> ${index}`);
  const pieces = [...texts.map((text) => ({ type: "post", text, operationId: text })), { type: "restore" }];
  const outbound = JSON.stringify({ reference: TOPIC, draft: { held: "Held", answered: true }, pieces });
  await using it = new World((directory) => {
    using old = new Database(`${directory}/agents.sqlite`, MIGRATIONS.slice(0, 1), 0);
    old.run("INSERT INTO acp_delivery_checkpoint (conversation, outbound) VALUES (?, ?)", TOPIC, outbound);
  });
  await it.call("conversations.send", { operationId: texts[0], message: texts[0] });
  it.add([END]);
  assert.ok((await it.pass()).length < 19);
  await it.pass(60_000);
  assert.deepEqual(it.posts.map(({ text }) => text), [...texts, "Held"]);
  assert.deepEqual(it.context.checkpoints.behind(), []);
});

Deno.test("what release 87455d2 had yet to post is posted once and in order", async () => {
  const fixture = new URL("../../../../fixtures/release-2/chats.json", import.meta.url);
  const { outbound } = JSON.parse(Deno.readTextFileSync(fixture))[1].checkpoint;
  await using it = new World();
  it.context.checkpoints.change(TOPIC, { outbound });
  await it.call("conversations.send", { operationId: outbound.sending.operationId, message: outbound.sending.text });
  await it.pass(60_000);
  assert.deepEqual(it.texts.join("\n").match(/Part \d: Vec<\u2060T>/g).map((part) => part[5]), ["1", "2", "3"]);
  assert.deepEqual(it.context.checkpoints.behind(), []);
});
