/** The control plane with its stdio backend and a stub agent. */
import assert from "node:assert/strict";
import { mock } from "node:test";
import { setImmediate as settle } from "node:timers/promises";
import { until, Workbench } from "../../../../harness/mod.ts";
import { Plane } from "../../../../src/agents/plane/plane.ts";
import { openPlaneDatabase } from "../../../../src/agents/plane/schema.ts";
import { caveatOf } from "../../../../src/agents/policy/permission_mode.ts";
import { Store } from "../../../../src/agents/plane/store.ts";
import { StdioRuntime } from "../../../../src/agents/runtime/stdio_runtime.ts";
import { maskSecrets } from "../../../../src/common/errors.ts";
import { isEnding } from "../../../../src/turn/events.ts";
import { isAlive } from "../../../support/invocation.ts";
import { STUB_AGENT } from "../../../support/stub_agent.ts";
import { scriptCommand, STAY } from "../../../support/system.ts";

const SECRET = "the-gateway-token";
const ASKING = { majors: ["1"], modes: ["ask", "plan"], env: { MADE_TO_ASK: "yes" }, meta: { asks: true } };
const key = () => crypto.randomUUID();

/** One session, "s", that is bound to "chat". */
function open(entry = {}) {
  const bench = new Workbench();
  const config = {
    defaultAgent: "stub",
    agents: new Map([["stub", { command: STUB_AGENT, env: {}, ...entry }]]),
    workspaceRoots: [bench.project],
    ...{ maxConcurrentSessions: 2, agentTtlMs: 60_000, permissionMode: "approve-reads" },
  };
  const store = new Store(openPlaneDatabase(bench.folder("state")), (text) => maskSecrets(text, [SECRET]));
  const runtime = new StdioRuntime(Deno.env.toObject(), [SECRET], bench.folder("state"));
  const plane = new Plane({ store, runtime, config, log() {} });
  const spawned = plane.spawn(key(), { label: "s", binding: { conversation: "chat", kind: "manual" } });
  const report = () => plane.status("s")[0];
  const soon = (test) => until(test, { intervalMs: 5 });
  return {
    ...{ plane, spawned, report, soon },
    events: (type) => store.eventsFor("chat", 0).map(({ event }) => event).filter((event) => event.type === type),
    /** Gives the run's answer, or its error. */
    async run(text, attachments = []) {
      const { runId } = plane.prompt(key(), "s", text, undefined, attachments);
      await soon(() => store.eventsOfRun(runId).some(({ event }) => isEnding(event)));
      const { answer, error } = report().lastRun;
      return error ?? answer.trim();
    },
    async [Symbol.asyncDispose]() {
      await plane.stop();
      store.db[Symbol.dispose]();
      await bench[Symbol.asyncDispose]();
    },
  };
}

Deno.test("an agent is made to ask at each start, and keeps the model and mode that were chosen", async () => {
  await using it = open({ asking: ASKING, env: { STUB_MODES: "free,ask,plan" } });
  assert.equal(it.spawned.warning, undefined);
  assert.equal(await it.run("settings; env MADE_TO_ASK"), 'small ask {"asks":true}\nMADE_TO_ASK=yes');
  assert.throws(() => it.plane.choose(key(), "s", "mode", "free"), /acts without asking.*one of: ask, plan/);
  assert.throws(() => it.plane.choose(key(), "s", "model", "huge"), /no model "huge".*one of: small, large/);
  it.plane.choose(key(), "s", "model", "LARGE");
  it.plane.choose(key(), "s", "mode", "plan");
  assert.match(await it.run("die Out of memory"), /exited with status 1\.\nOut of memory$/);
  assert.equal(await it.run("settings"), 'large plan {"asks":true}');

  await it.run("mode free");
  await it.soon(() => it.events("note").some(({ text }) => /went into the mode "free".*now in "ask"/.test(text)));
  assert.match(await it.run("settings"), /^large ask/);
  assert.deepEqual([it.report().model, it.report().agentMode], ["large", "ask"]);
});

Deno.test("an agent that cannot be put into its asking mode is given no task", async () => {
  await using it = open({ asking: ASKING, env: { STUB_MODES: "free" } });
  assert.match(await it.run("say done"), /could not be put into the mode "ask"/);
});

Deno.test("an agent with a permissionMode of approve-all keeps its own settings", async () => {
  await using it = open({ asking: ASKING, permissionMode: "approve-all", env: { STUB_MODES: "free,ask" } });
  assert.equal(await it.run("settings; env MADE_TO_ASK"), "small free undefined\nMADE_TO_ASK=");
  assert.equal(await it.run("edit a"), "allowed");
});

Deno.test("a major version that was not tried is said once to be so, and runs in the mode that it has", async () => {
  await using it = open({ asking: ASKING, env: { STUB_RELEASE: "2.0.1", STUB_MODES: "free" } });
  assert.deepEqual([await it.run("say one"), await it.run("say two")], ["one", "two"]);
  const warnings = it.events("note").filter(({ text }) => /version 2\.0\.1, and only 1\.x can be made/.test(text));
  assert.equal(warnings.length, 1);
});

const UNDER_DENY_ALL = [
  ["a later release of a major version that was tried", { STUB_RELEASE: "1.99.0" }, /^refused$/],
  ["a major version that was not tried", { STUB_RELEASE: "11.1.0" }, /^stub is at version 11.*does not run under/],
  ["a version that cannot be read", { STUB_RELEASE: "" }, /^stub gives no version.*does not run under/],
  ["an agent that stays in a mode that does not ask", { STUB_MODES: "free" }, /could not be put into the mode/],
];
for (const [what, env, outcome] of UNDER_DENY_ALL) {
  Deno.test(`deny-all and ${what}`, async () => {
    const asking = { ...ASKING, gap: "has a gap" };
    await using it = open({ asking, permissionMode: "deny-all", env: { STUB_MODES: "ask", ...env } });
    assert.match(await it.run("edit a"), outcome);
  });
}

Deno.test("an agent is started with its rules that deny under deny-all alone", async () => {
  const denying = { args: ["--rules"], file: { name: "rules.toml", text: "no shell" } };
  const command = scriptCommand(`const [flag = "", path] = Deno.args;
    console.error("given:", flag, (path ? Deno.readTextFileSync(path) : "") + ".");
    Deno.exit(1);`);
  for (const [permissionMode, given] of [["deny-all", /given: --rules no shell\./], ["approve-reads", /given: +\./]]) {
    await using it = open({ command, permissionMode, asking: { ...ASKING, denying } });
    assert.match(await it.run("say done"), given);
  }
});

Deno.test("a slash command that may act unasked is a request, also as a steer", async () => {
  await using it = open({ asking: { majors: ["1"], commandSigns: ["/"] } });
  const answered = async (running, answer) => {
    await it.soon(() => it.report().asking);
    it.plane.answerFromChat(key(), "chat", answer);
    return await running;
  };
  assert.equal(await it.run("say a /word"), "a /word");
  assert.equal(await answered(it.run("/review !`rm a`; say sent"), "once"), "sent");
  assert.equal(it.events("permission_asked")[0].command, "/review !`rm a`; say sent");
  assert.match(await answered(it.run("\n /review; say sent"), "deny"), /slash command was denied/);

  const steered = it.run("say begun; hang");
  await it.soon(() => it.report().lastRun.answer.includes("begun"));
  it.plane.steer(key(), "s", "/review; say sent");
  assert.match(await answered(steered, "deny"), /slash command was denied/);

  const cancelled = it.run("/review; say sent");
  await it.soon(() => it.report().asking);
  it.plane.cancel(key(), "s");
  assert.deepEqual([await cancelled, it.report().lastRun.state], ["", "cancelled"]);
});

Deno.test("a close ends an opencode that is still being asked for its rules", async () => {
  await using bench = new Workbench();
  const pidFile = bench.file("pid", "");
  const command = [...scriptCommand(`Deno.writeTextFileSync(Deno.args[0], String(Deno.pid)); ${STAY}`), pidFile, "acp"];
  await using it = open({ command, asking: { majors: ["1"], listsRules: "opencode" } });
  const pid = await it.soon(() => Number(Deno.readTextFileSync(pidFile)));
  it.plane.close(key(), "s");
  await it.soon(() => it.report().state === "closed" && !isAlive(pid));
});

Deno.test("an opencode whose rules cannot be read is given no task", async () => {
  const command = [...scriptCommand('console.log("2.0.0");'), "acp"];
  await using it = open({ command, asking: { majors: ["2"], listsRules: "opencode" } });
  assert.match(await it.run("say done"), /rules that "opencode debug agents --standalone" prints cannot be read/);
});

Deno.test("a project's own rules get a warning, in its folder and below", async () => {
  await using bench = new Workbench();
  const agents = new Map([["a", { asking: { rulesFolder: ".rules" } }]]);
  const config = { agents, workspaceRoots: [bench.project], permissionMode: "deny-all" };
  bench.folder("project/shop/.rules");
  assert.match(caveatOf(config, "a", bench.folder("project/shop/src")), /the rules in .*shop.\.rules allow/);
  assert.equal(caveatOf(config, "a", bench.project), undefined);
});

Deno.test("an agent of another version of ACP is refused", async () => {
  await using it = open({ env: { STUB_VERSION: "7" } });
  assert.match(await it.run("say done"), /speaks version 7 of ACP/);
});

Deno.test("an agent that ignores a cancel is stopped after 10 s, with its children", async () => {
  await using it = open();
  it.plane.prompt(key(), "s", "whoami; child; child detached; say ready; deaf");
  await it.soon(() => it.report().lastRun?.answer.includes("ready"));
  const pids = it.report().lastRun.answer.match(/(?<="pid":|child )\d+/g).map(Number);
  assert.deepEqual(pids.map(isAlive), [true, true, true]);

  mock.timers.enable({ apis: ["setTimeout"] });
  try {
    it.plane.close(key(), "s");
    await settle();
    mock.timers.tick(10_000);
  } finally {
    mock.timers.reset();
  }
  await until(() => it.report().state === "closed" && !pids.some(isAlive), { timeoutMs: 8_000 });
  assert.equal(it.report().lastRun.state, "cancelled");
});

Deno.test("an agent that no one can make ask", async (t) => {
  await using it = open({ signIn: "stub login" });
  const asked = async (count) => (await it.soon(() => it.report().asking && it.events("permission_asked")[count - 1]));

  await t.step("is said to be so on spawn", () => {
    assert.match(it.spawned.warning, /stub cannot be made to ask/);
    assert.equal(it.events("note")[0].text, it.spawned.warning);
  });

  await t.step("has its requests shown in full, and always covers one kind of call", async () => {
    const running = it.run("edit a; edit b; edit ../c; sh rm a");
    assert.deepEqual((await asked(1)).files, [{ path: "a", added: 1, removed: 1 }]);
    assert.equal(it.report().tool, "Edit a");
    assert.equal(typeof it.report().elapsedMs, "number");
    it.plane.answerFromChat(key(), "chat", "always");
    assert.equal((await asked(2)).title, "Edit ../c");
    it.plane.answerFromChat(key(), "chat", "once");
    assert.equal((await asked(3)).command, "rm a");
    it.plane.answerFromChat(key(), "chat", "deny");
    await running;
    assert.deepEqual(it.events("tool_finished").map(({ outcome }) => outcome.ok), [true, true, true, false]);
    assert.equal(it.events("tool_started").at(-1).call.title, "rm a");
    assert.deepEqual([it.report().tool, it.report().elapsedMs], [null, null]);
  });

  await t.step("has a secret masked that it spells out", async () => {
    await it.run(`spell It is ${SECRET}.`);
    assert.match(it.events("text_delta").map(({ text }) => text).join(""), /It is \*\*\*\.$/);
  });

  await t.step("is given the attachments that it can take, and the rest are named", async () => {
    const attachments = [
      { type: "resource", resource: { uri: "chat:/notes.txt", text: "say from the file" } },
      { type: "image", mimeType: "image/png", data: "AA==" },
    ];
    assert.equal(await it.run("", attachments), "from the file");
    assert.equal(it.events("note").at(-1).text, "stub cannot take the attached image.");
  });

  await t.step("says how to sign in, and keeps its always when it starts again", async () => {
    assert.match(await it.run("logout"), /not signed in\. Run "stub login"/);
    assert.equal(it.report().agentRunning, false);
    assert.equal(await it.run("edit d"), "allowed");
  });
});

Deno.test("a request is answered by its number, and a denial's reason reaches the agent", async () => {
  await using it = open();
  const answer = (reply, options) => it.plane.answerFromChat(key(), "chat", reply, options);
  const running = it.run("edit a; sh rm a");
  const first = await it.soon(() => it.report().asking);
  assert.partialDeepStrictEqual(it.events("permission_asked")[0], {
    diff: "--- a\n+++ a\n@@\n-a\n+b",
    choices: ["once", "always", "deny"],
    always: "edits in the working folder",
  });
  assert.throws(() => answer({ text: "1" }), /asks for permission/);
  assert.equal(answer("once", { number: first.number }), "Edit a");
  const second = await it.soon(() => it.report().asking);
  assert.equal(answer("once", { number: first.number }), null);
  assert.equal(it.plane.answerFromChat(key(), "other", "once", { number: second.number }), null);
  assert.equal(answer("deny", { number: second.number, reason: "keep it" }), "rm a");
  await running;
  assert.deepEqual(it.events("tool_finished").map(({ outcome }) => outcome.ok), [true, false]);
  assert.deepEqual(it.events("request_closed").map(({ request }) => request), [first.number, second.number]);
  assert.equal(JSON.parse(await it.run("heard")).at(-1), "I denied your request (rm a): keep it");
});

Deno.test("a form is put to the chat a question at a time, and is declined with no one to ask", async () => {
  await using it = open();
  const answer = (reply, number) => it.plane.answerFromChat(key(), "chat", reply, { number });
  const properties = {
    colour: { type: "string", enum: ["red", "blue"] },
    age: { type: "integer" },
    name: { type: "string" },
  };
  const task = `pick ${JSON.stringify({ properties, required: ["colour"] })}`;
  const filled = it.run(task);
  const { number } = await it.soon(() => it.report().asking);
  assert.throws(() => answer("once"), /asks a question/);
  assert.throws(() => answer({ text: "3" }), /a number from 1 to 2/);
  answer({ text: "2" }, number);
  assert.equal(answer({ text: "1" }, number), null);
  answer({ text: "skip" });
  answer({ text: "Ada L" });
  assert.deepEqual(JSON.parse(await filled), { action: "accept", content: { colour: "blue", name: "Ada L" } });
  assert.deepEqual(it.events("question_asked").map(({ place, count }) => [place, count]), [[1, 3], [2, 3], [3, 3]]);

  for (const reply of ["deny", { text: "skip" }]) {
    const declined = it.run(task);
    await it.soon(() => it.report().asking);
    answer(reply);
    assert.equal(await declined, '{"action":"decline"}');
  }
  it.plane.unbind(key(), "chat");
  assert.equal(await it.run(task), '{"action":"decline"}');
});
