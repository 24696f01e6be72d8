/** The plugin behind a stand-in for the gateway's API, which hands it what a real gateway was seen to. */
import assert from "node:assert/strict";
import { EventEmitter } from "node:events";
import { join, relative } from "node:path";
import { install } from "@sinonjs/fake-timers";
import * as fc from "fast-check";
import { Workbench } from "../../../harness/mod.ts";
import plugin from "../../../src/plugin/entry.ts";
import { EXCHANGE, INBOX_PROTOCOL } from "../../../src/plugin/inbox/protocol.ts";
import {
  ATTACH,
  DETACH,
  FORGET,
  GUARDS_FILE,
  OFFER,
  OFFER_RESULT,
  PAIR,
  PROTOCOL,
  RESULT,
  STATUS,
} from "../../../src/plugin/protocol.ts";
import { cases, damaged, damagedText, textOf } from "../fuzz/damage.ts";

const LOCAL = "agent:main:acp-bridge:local-1";
const NAMED = "agent:main:nightly";
const CHILD = "agent:main:subagent:1";
const ENTRIES = {
  "agent:main:dashboard:child": { spawnedBy: NAMED },
  "agent:main:careful": { permissionMode: "read-only" },
};
const TERMS = {
  protocol: PROTOCOL,
  leaseId: "lease",
  sessionKey: LOCAL,
  runIds: ["ours"],
  tools: [{ name: "project_read", description: "Reads.", parameters: {} }],
  instructions: "Rules.",
  gatewayTools: "no_files",
  graceMs: 0,
};

/** A gateway process that has just started, with its state in `bench`. */
function start(bench) {
  for (const key of Object.getOwnPropertySymbols(globalThis)) {
    if (key.description?.startsWith("claw-acp ")) delete globalThis[key];
  }
  const [methods, scopes, hooks, sent] = [{}, {}, {}, []];
  let factory;
  plugin.register({
    config: {},
    runtime: {
      state: { resolveStateDir: () => bench.home },
      agent: {
        resolveAgentWorkspaceDir: () => bench.project,
        session: { getSessionEntry: ({ sessionKey }) => ENTRIES[sessionKey] ?? { spawnedBy: LOCAL } },
      },
    },
    registerGatewayMethod: (name, handler, { scope }) => [methods[name], scopes[name]] = [handler, scope],
    registerTool: (given) => factory = given,
    on: (name, handler) => hooks[name] = handler,
  });
  const guard = (toolName, run, params = {}) =>
    hooks.before_tool_call({ toolName, params }, { toolCallId: "t", ...run });
  return {
    hooks,
    scopes,
    sent,
    guard,
    tools: (sessionKey) => factory({ sessionKey }),
    call: (method, params, connection = new AbortController()) =>
      new Promise((resolve, reject) =>
        methods[method]({
          params,
          client: {
            connId: "c",
            ...connection.signal ? { connectionSignal: connection.signal } : { socket: connection },
          },
          context: { broadcastToConnIds: (event, payload) => sent.push({ event, ...payload }) },
          respond: (ok, payload, error) => ok ? resolve(payload) : reject(new Error(error.message)),
        })
      ),
    /** Gives the pending call inside a list, so that it is not awaited. */
    async use(run, signal?) {
      assert.equal(await guard("project_read", run), undefined);
      return [factory(run)[0].execute("t", { path: "a" }, signal)];
    },
  };
}

const OURS = { sessionKey: LOCAL, runId: "ours" };
const isServed = async (gateway, run) => await gateway.guard("project_read", run) === undefined;

Deno.test("a call waits out a lost connection, is handed over again, and takes only its own lease's answer", async () => {
  await using bench = new Workbench();
  const [gateway, first] = [start(bench), new AbortController()];
  await gateway.call(ATTACH, { ...TERMS, graceMs: 60_000 }, first);
  first.abort();
  const [pending] = await gateway.use(OURS);
  const { calls: [{ callId, args }] } = await gateway.call(ATTACH, TERMS);
  assert.deepEqual([gateway.sent, args], [[], { path: "a" }]);
  await gateway.call(RESULT, { leaseId: "guess", callId, error: "Forged." });
  await gateway.call(RESULT, { leaseId: "lease", callId, result: { content: [] } });
  assert.deepEqual(await pending, { content: [] });
});

Deno.test("a call fails once its lease has lapsed, and a cancel reaches the client", async () => {
  await using bench = new Workbench();
  const [gateway, connection, cancel] = [start(bench), new AbortController(), new AbortController()];
  await gateway.call(ATTACH, TERMS, connection);
  const [[cancelled], [lapsed]] = [await gateway.use(OURS, cancel.signal), await gateway.use(OURS)];
  cancel.abort();
  await assert.rejects(cancelled, /Cancelled/);
  assert.deepEqual(gateway.sent.at(-1), {
    event: "plugin.claw-acp.cancel",
    leaseId: "lease",
    callId: gateway.sent[0].callId,
  });
  connection.abort();
  await assert.rejects(lapsed, /may or may not have taken effect/);
  assert.equal(await isServed(gateway, OURS), false);
});

Deno.test("on 2026.8 a lease lapses with its socket, and an ended one leaves no listener there", async () => {
  await using bench = new Workbench();
  const [gateway, socket] = [start(bench), new EventEmitter()];
  await gateway.call(ATTACH, { ...TERMS, leaseId: "earlier", runIds: ["earlier"] }, socket);
  await gateway.call(DETACH, { leaseId: "earlier" });
  assert.deepEqual(socket.eventNames(), []);
  await gateway.call(ATTACH, TERMS, socket);
  const [lapsed] = await gateway.use(OURS);
  socket.emit("close");
  await assert.rejects(lapsed, /may or may not have taken effect/);
});

Deno.test("a run cannot be taken over, and no other run or session is served", async () => {
  await using bench = new Workbench();
  const gateway = start(bench);
  await gateway.call(ATTACH, TERMS);
  await assert.rejects(gateway.call(ATTACH, { ...TERMS, leaseId: "thief" }), /another client/);
  assert.equal(await isServed(gateway, { ...OURS, runId: "guest" }), false);
  assert.equal(gateway.tools(NAMED), null);
  assert.equal(await gateway.guard("exec", { sessionKey: NAMED, runId: "other" }), undefined);
  await assert.rejects(gateway.tools(LOCAL)[0].execute("unguarded", {}), /not connected/);
});

for (const [parent, served] of [["ours", true], ["guest", false]]) {
  Deno.test(`a subagent of the run "${parent}" is ${served ? "" : "not "}served, though it starts early`, async () => {
    await using bench = new Workbench();
    const gateway = start(bench);
    await gateway.call(ATTACH, TERMS);
    const spawner = { sessionKey: LOCAL, runId: parent, toolCallId: "t" };
    await gateway.guard("sessions_spawn", spawner);
    const early = isServed(gateway, { sessionKey: CHILD, runId: "kid" });
    gateway.hooks.after_tool_call({ toolName: "sessions_spawn", result: { details: { runId: "kid" } } }, spawner);
    assert.equal(await early, served);
    assert.equal(await isServed(gateway, { sessionKey: LOCAL, runId: `announce:v1:${CHILD}:kid` }), served);
    assert.equal(await isServed(gateway, { sessionKey: CHILD, runId: "sent-to-the-child" }), false);
    assert.equal((await gateway.guard("exec", { sessionKey: CHILD, runId: "kid" })).block, true);
  });
}

const OWN_TOOLS = [
  ["write", { path: "memory/2027/a.md" }, "memory/2027/a.md"],
  ["edit", { file_path: "./MEMORY.md" }, "MEMORY.md"],
  ["read", { path: "skills/tax/rates.csv" }, "skills/tax/rates.csv"],
  ["write", { path: "skills/tax/SKILL.md" }],
  ["read", { path: "skills/tax/../../other.txt" }],
  ["write", { path: "memory/../src/a.md" }],
  ["write", { path: "memory/alloc.c" }],
  ["read", { path: "AGENTS.md" }],
  ["apply_patch", { path: "MEMORY.md" }],
  ["terminal", {}],
  ["sessions_spawn", { runtime: "acp" }],
];
for (const [name, params, allowed] of OWN_TOOLS) {
  Deno.test(`in a local thread with no lease, ${name} ${JSON.stringify(params)} is ${allowed ? "allowed" : "blocked"}`, async () => {
    await using bench = new Workbench();
    for (const file of ["skills/tax/SKILL.md", "skills/tax/rates.csv", "other.txt"]) bench.file(`project/${file}`, "");
    const verdict = await start(bench).guard(name, OURS, params);
    assert.deepEqual(
      verdict.params ?? verdict.block,
      allowed ? { [Object.keys(params)[0]]: join(bench.project, allowed) } : true,
    );
  });
}

Deno.test("fuzz: in a local thread, the gateway's own tools change only notes, however a path is given", async () => {
  await using bench = new Workbench();
  const gateway = start(bench);
  const path = textOf(["memory/", "memory/", "MEMORY.md", "a.md", "a.md", "../", "./", "/", "\\", "~/", "\n"], 4);
  const given = fc.oneof(fc.record({ path, file_path: path }), damaged([{ path: "memory/a.md", file: "USER.md" }], 2));
  const outcomes = new Set();
  const holds = async (name, params) => {
    const verdict = await gateway.guard(name, OURS, params);
    outcomes.add(verdict.block);
    if (verdict.block) return;
    const ways = ["path", "file_path", "file"].filter((key) => key in params)
      .map((key) => relative(bench.project, verdict.params[key]).replaceAll("\\", "/"));
    assert.equal(new Set(ways).size, 1);
    assert.match(ways[0], /^(memory\/.+|MEMORY|USER)\.md$/);
  };
  await fc.assert(fc.asyncProperty(fc.constantFrom("write", "edit"), given, holds), cases(300));
  assert.equal(outcomes.size, 2);
});

const blocksExec = (gateway) => async (runId) =>
  (await gateway.guard("exec", { sessionKey: NAMED, runId }))?.block ?? false;

Deno.test("a loan in a named session guards its own turn, and no run that began before it or begins after it", async () => {
  await using bench = new Workbench();
  const gateway = start(bench);
  await gateway.hooks.before_prompt_build({}, { sessionKey: NAMED, runId: "phone" });
  await gateway.call(ATTACH, { ...TERMS, sessionKey: NAMED });
  assert.deepEqual(await Promise.all(["phone", "queued"].map(blocksExec(gateway))), [false, true]);
  await gateway.call(DETACH, { leaseId: "lease" });
  assert.deepEqual(await Promise.all(["queued", "ours", "later"].map(blocksExec(gateway))), [true, true, false]);
  assert.deepEqual([...Deno.readDirSync(bench.home)], []);
});

Deno.test("a run that a restart interrupted is guarded, though its client has left and the gateway restarts again", async () => {
  await using bench = new Workbench();
  const terms = { ...TERMS, sessionKey: NAMED };
  await start(bench).call(ATTACH, terms);
  const gateway = start(bench);
  await gateway.call(ATTACH, terms);
  await gateway.call(DETACH, { leaseId: "lease" });
  assert.equal(await blocksExec(gateway)("resumed"), true);
  assert.equal(await blocksExec(start(bench))("resumed again"), true);
});

Deno.test("fuzz: a damaged file of guards neither unguards a local thread nor keeps a lease from beginning", async () => {
  await using bench = new Workbench();
  const guards = { [NAMED]: "no_files", [LOCAL]: "none" };
  const texts = fc.oneof(damagedText([JSON.stringify(guards)]), damaged([guards]).map((each) => JSON.stringify(each)));
  const holds = async (text) => {
    Deno.writeTextFileSync(join(bench.home, GUARDS_FILE), text);
    const gateway = start(bench);
    assert.equal((await gateway.guard("exec", { ...OURS, runId: "resumed" })).block, true);
    await gateway.call(ATTACH, TERMS);
    assert.equal(await isServed(gateway, OURS), true);
  };
  await fc.assert(fc.asyncProperty(texts, holds), cases(50));
});

Deno.test("a run that may only read has the lent tools alone", async () => {
  await using bench = new Workbench();
  const gateway = start(bench);
  await gateway.call(ATTACH, { ...TERMS, gatewayTools: "none" });
  const additions = await gateway.hooks.before_prompt_build({}, OURS);
  assert.deepEqual(additions, { appendSystemContext: "Rules.", toolsAllow: ["project_read"] });
  assert.equal((await gateway.guard("message", OURS)).block, true);
});

const OFFERED = {
  protocol: PROTOCOL,
  leaseId: "server",
  tools: [{ name: "agent_spawn", description: "Spawns.", parameters: {} }],
  graceMs: 60_000,
};

Deno.test("only an admin offers the agents' tools or answers their calls, and one server at a time", async () => {
  await using bench = new Workbench();
  const [gateway, first] = [start(bench), new AbortController()];
  assert.deepEqual([gateway.scopes[OFFER], gateway.scopes[OFFER_RESULT]], ["operator.admin", "operator.admin"]);
  await assert.rejects(gateway.call(ATTACH, { ...TERMS, tools: OFFERED.tools }), /invalid tools/);
  assert.equal(gateway.tools(NAMED), null);

  await gateway.call(OFFER, OFFERED, first);
  const [served, left] = ["t", "u"].map((id) => gateway.tools(NAMED)[0].execute(id, {}));
  const { leaseId, callId } = gateway.sent[0];
  await gateway.call(RESULT, { leaseId, callId, error: "From a client that may only write." });
  await gateway.call(DETACH, { leaseId });
  await gateway.call(OFFER_RESULT, { leaseId, callId, result: { content: [] } });
  assert.deepEqual(await served, { content: [] });

  const next = { ...OFFERED, leaseId: "next" };
  await assert.rejects(gateway.call(OFFER, next), /another server/);
  first.abort();
  const failing = assert.rejects(left, /may or may not have taken effect. The coding agents' server/);
  assert.deepEqual((await gateway.call(OFFER, next)).calls, []);
  await failing;
});

const CALLERS = [
  ["an ordinary run", NAMED, undefined, { isListed: true, isBlocked: false }],
  ["a local thread without a lease", LOCAL, undefined, { isListed: false, isBlocked: true }],
  ["a run whose project is local", NAMED, "no_files", { isListed: false, isBlocked: true }],
  ["a run that may only read the project", NAMED, "none", { isListed: false, isBlocked: true }],
  ["a run that is lent further tools", NAMED, "all", { isListed: true, isBlocked: true }],
  ["a read-only session", "agent:main:careful", undefined, { isListed: false, isBlocked: true }],
  ["a subagent with a dashboard's key", "agent:main:dashboard:child", undefined, { isListed: false, isBlocked: true }],
];
for (const [who, sessionKey, gatewayTools, expected] of CALLERS) {
  Deno.test(`the agents' tools are ${expected.isBlocked ? "kept from" : "open to"} ${who}`, async () => {
    await using bench = new Workbench();
    const gateway = start(bench);
    await gateway.call(OFFER, OFFERED);
    if (gatewayTools) await gateway.call(ATTACH, { ...TERMS, sessionKey, gatewayTools });
    const isListed = (gateway.tools(sessionKey) ?? []).some(({ name }) => name === "agent_spawn");
    const isBlocked = (await gateway.guard("agent_spawn", { sessionKey, runId: "ours" }))?.block === true;
    assert.deepEqual({ isListed, isBlocked }, expected);
  });
}

const ANSWER = { leaseId: "lease", callId: "c", result: { content: [{ type: "text", text: "x" }], details: {} } };
const EXCHANGED = { protocol: INBOX_PROTOCOL, serverId: "s", bound: ["a"], asking: ["a"], done: ["m"] };
const SOUND = {
  [STATUS]: { any: 1 },
  [ATTACH]: TERMS,
  [DETACH]: { leaseId: "lease" },
  [RESULT]: ANSWER,
  [OFFER]: OFFERED,
  [OFFER_RESULT]: { leaseId: "server", callId: "c", error: "No." },
  [PAIR]: { code: "abc", standsFor: "/agent spawn" },
  [FORGET]: {},
  [EXCHANGE]: EXCHANGED,
};

Deno.test("fuzz: any run of damaged calls is served or refused with a cause, and leaves the plugin working", async () => {
  await using bench = new Workbench();
  const clock = install({ toFake: ["setTimeout", "clearTimeout"] });
  using _ = { [Symbol.dispose]: () => clock.uninstall() };
  assert.deepEqual(Object.keys(start(bench).scopes).sort(), Object.keys(SOUND).sort());
  const calls = Object.entries(SOUND).map(([method, params]) =>
    fc.tuple(fc.constant(method), damaged([{ params }], 2).map(({ params }) => params))
  );
  const holds = async (calls) => {
    const gateway = start(bench);
    for (const [method, params] of calls) {
      const reply = gateway.call(method, params).catch(({ message }) =>
        assert.match(message, /invalid \w+\. It must be |^another (client|server) |^that lease is for/)
      );
      clock.runAll();
      await reply;
    }
    const guest = { ...OURS, runId: "a run of its own" };
    assert.equal((await gateway.guard("exec", guest)).block, true);
    assert.equal(await isServed(gateway, guest), false);
    assert.ok(gateway.tools(LOCAL)?.every(({ name }) => name.startsWith("project_")) ?? true);
    await gateway.call(ATTACH, { ...TERMS, leaseId: "a lease of its own", runIds: [guest.runId] });
    assert.equal(await isServed(gateway, guest), true);
    assert.deepEqual((await gateway.call(EXCHANGE, EXCHANGED)).messages, []);
  };
  await fc.assert(fc.asyncProperty(fc.array(fc.oneof(...calls), { maxLength: 4 }), holds), cases(100));
});

const DEEP = JSON.parse(`${'{"a":'.repeat(10_000)}1${"}".repeat(10_000)}`);
const PAST_A_LIMIT = [
  [ATTACH, { sessionKey: "k".repeat(513) }, /sessionKey.*512 characters/],
  [ATTACH, { runIds: Array(17).fill("r") }, /runIds.*at most 16/],
  [ATTACH, { instructions: "x".repeat(200_000) }, /200000 characters.*fewer MCP servers/],
  [ATTACH, { tools: [{ ...TERMS.tools[0], parameters: DEEP }] }, /100 deep/],
  [OFFER, { tools: [{ ...OFFERED.tools[0], description: "x".repeat(200_000) }] }, /200000 characters/],
  [RESULT, { result: { content: [], details: DEEP } }, /result.*100 deep/],
  [EXCHANGE, { bound: Array(10_001).fill("a") }, /bound.*at most 10000/],
];
Deno.test("a call past a limit is refused with that limit", async () => {
  await using bench = new Workbench();
  const gateway = start(bench);
  for (const [method, fields, refusal] of PAST_A_LIMIT) {
    await assert.rejects(gateway.call(method, { ...SOUND[method], ...fields }), refusal);
  }
  const attach = (_, index) => gateway.call(ATTACH, { ...TERMS, leaseId: `${index}`, runIds: [] });
  await Promise.all(Array.from(Array(256), attach));
  await assert.rejects(gateway.call(ATTACH, TERMS), /256 turns.*Wait for one/);
});
