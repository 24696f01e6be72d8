import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import {
  choose,
  type Editor,
  type Gateway,
  messageText,
  OLDEST_GATEWAY,
  rpcFailure,
  script,
  until,
  Workbench,
} from "../../../harness/mod.ts";
import { Tap } from "../../support/tap.ts";

type Scenario = (bench: Workbench, gateway: Gateway) => Promise<void>;

const words = (count: number) => Array.from({ length: count }, (_, i) => `w${i}`).join(" ");
const slowly = (count: number) => ({ text: "w{i} ", repeat: count, delayMs: 100 });
const ENDLESS = slowly(2000);
const exec = (command: string) => ({ name: "exec", args: { command, yieldMs: 120_000 } });
/** A command that runs until the test writes the file `go`. */
const gated = (bench: Workbench) =>
  exec(
    `touch ${bench.root}/began; until [ -e ${bench.root}/go ] || [ ! -d ${bench.root} ]; do sleep 0.2; done; echo through`,
  );
const began = (bench: Workbench) => until(() => existsSync(join(bench.root, "began")));

const notices = (editor: Editor, sessionId: string) => editor.text(sessionId, "agent_thought_chunk");
const noticed = (editor: Editor, sessionId: string, text: string) =>
  editor.until(() => notices(editor, sessionId).includes(text), { what: `the notice "${text}"` });
const streaming = (editor: Editor, sessionId: string) => editor.until(() => editor.text(sessionId).includes("w1"));

/** The model's calls for the prompt with this marker. */
const modelCalls = (gateway: Gateway, marker: string) =>
  gateway.modelRequests.filter(({ messages }) => messages.some((each) => messageText(each).includes(marker)));

/** Each tool call's last status and output. */
function tools(editor: Editor, sessionId: string) {
  return editor.updates(sessionId, "tool_call").map(({ toolCallId }) => {
    const last = editor.updates(sessionId, "tool_call_update").findLast((each) => each.toolCallId === toolCallId);
    return [last?.status, last?.rawOutput?.output.trim()];
  });
}

async function load(bench: Workbench, sessionId: string, home = "home") {
  const editor = bench.editor({ home });
  await editor.initialize();
  await editor.request("session/load", { sessionId, cwd: bench.project, mcpServers: [] });
  return editor;
}

async function answers(editor: Editor, sessionId: string, text: string) {
  const before = editor.text(sessionId).length;
  assert.equal((await editor.prompt(sessionId, script({ text }))).stopReason, "end_turn");
  assert.equal(editor.text(sessionId).slice(before), text);
}

function spawning({ version }: Gateway, task: string) {
  const call = { name: "sessions_spawn", args: { task, label: `helper-${crypto.randomUUID().slice(0, 8)}` } };
  const tool = version === OLDEST_GATEWAY ? call : { name: "tool_call", args: { id: call.name, args: call.args } };
  return script({ tools: [tool] }, { text: "Started." });
}

/** The oldest gateway would give the thread an `acp:` key, under which no subagent is answered. */
const parentKey = () => `agent:main:parent-${crypto.randomUUID()}`;

const SUBAGENTS: Record<string, Scenario> = {
  async "a subagent's outcome comes before its parent's answer, and a load shows the same"(bench, gateway) {
    const key = parentKey();
    const { editor, sessionId } = await bench.session({ args: ["--session", key] });
    editor.handlers["session/request_permission"] = choose("allow_once");
    const outcome = `Found it. ${script({ text: "The helper found it." })}`;
    const prompt = editor.prompt(sessionId, spawning(gateway, script({ tools: [gated(bench)] }, { text: outcome })));
    await editor.until(() => editor.text(sessionId) === "Started.");
    await began(bench);
    bench.file("go", "");
    assert.equal((await prompt).stopReason, "end_turn");
    const [here, elsewhere] = [await load(bench, sessionId), await load(bench, key, "other-machine")];
    for (const [window, id] of [[editor, sessionId], [here, sessionId], [elsewhere, key]]) {
      assert.equal(window.text(id), "Started.\n\nThe helper found it.");
      assert.deepEqual(tools(window, id), [["completed", outcome]]);
    }
  },

  async "a cancel stops the subagent, and no report follows"(bench, gateway) {
    const key = parentKey();
    const args = ["--no-live", "--scopes", "read,write", "--session", key];
    const { editor, sessionId } = await bench.session({ args });
    const childStep = { ...ENDLESS };
    const prompt = editor.prompt(sessionId, spawning(gateway, script(childStep)));
    await editor.until(() => editor.text(sessionId) === "Started." && JSON.stringify(editor.frames).includes("w1"));
    editor.cancel(sessionId);
    assert.equal((await prompt).stopReason, "cancelled");
    // The gateway reminds the model of the child's task, so the next prompt is answered from the child's script.
    Object.assign(childStep, { text: "Next.", repeat: 1 });
    await answers(editor, sessionId, "Next.");
    const loaded = await load(bench, key, "other-machine");
    // The gateway may wake the session to tell the model of the cancel. That is a turn of its own.
    const wasWoken = loaded.text(key, "user_message_chunk").includes("[A background task]");
    assert.equal(loaded.text(key), wasWoken ? "Started.Next.Next." : "Started.Next.");
    assert.deepEqual(tools(loaded, key).map(([status]) => status), ["failed"]);
  },
};

const SCENARIOS: Record<string, Scenario> = {
  ...SUBAGENTS,

  async "a silent line is noticed, and what it swallowed arrives once"(bench) {
    const line = await bench.line();
    const { editor, sessionId } = await bench.session({ url: line.url });
    const steps = [{ ...slowly(20), tools: [exec("echo one")] }, { text: "After." }];
    const prompt = editor.prompt(sessionId, script(...steps));
    await streaming(editor, sessionId);
    line.stall();
    await noticed(editor, sessionId, "Reconnecting");
    line.cut();
    line.restore();
    assert.equal((await prompt).stopReason, "end_turn");
    assert.equal(editor.text(sessionId), `${words(20)}\n\nAfter.`);
    assert.deepEqual(tools(editor, sessionId), [["completed", "one"]]);
  },

  async "a send runs once, whether it or its acknowledgement is lost"(bench, gateway) {
    await using tap = new Tap(gateway.url);
    const { editor, sessionId } = await bench.session({ url: tap.url });
    for (const lost of ["reply", "call"] as const) {
      const marker = script({ text: `Lost ${lost}.` });
      tap.lose(lost, "chat.send");
      assert.equal((await editor.prompt(sessionId, marker)).stopReason, "end_turn");
      assert.equal(modelCalls(gateway, marker).length, 1);
    }
    assert.equal(editor.text(sessionId), "Lost reply.Lost call.");

    tap.lose("call", "chat.send");
    await editor.prompt(sessionId, "/status");
    assert.match(editor.text(sessionId), /OpenClaw/);

    tap.lose("reply", "chat.send");
    const broken = [{ type: "text", text: "Look." }, { type: "image", mimeType: "image/png", data: "!!!" }];
    assert.match((await rpcFailure(editor.prompt(sessionId, broken))).message, /base64/i);
    await editor.close();
  },

  async "a cancel during an outage is answered at once and stops the run afterwards"(bench) {
    const line = await bench.line();
    const { editor, sessionId } = await bench.session({ url: line.url });
    const prompt = editor.prompt(sessionId, script(ENDLESS));
    await streaming(editor, sessionId);
    line.cut();
    await noticed(editor, sessionId, "Reconnecting");
    editor.cancel(sessionId);
    assert.equal((await prompt).stopReason, "cancelled");
    line.restore();
    await answers(editor, sessionId, "Free again.");
  },

  async "an approval given during an outage is delivered afterwards"(bench) {
    const line = await bench.line();
    const { editor, sessionId } = await bench.session({ url: line.url });
    await editor.request("session/set_config_option", { sessionId, configId: "permission_mode", value: "guarded" });
    editor.handlers["session/request_permission"] = async (request) => {
      line.cut();
      await noticed(editor, sessionId, "Reconnecting");
      return choose("allow_once")(request);
    };
    const prompt = editor.prompt(sessionId, script({ tools: [exec("touch allowed")] }, { text: "Ran." }));
    await noticed(editor, sessionId, "Reconnecting");
    const { attempts } = line;
    await until(() => line.attempts > attempts + 1);
    line.restore();
    assert.equal((await prompt).stopReason, "end_turn");
    assert.ok(existsSync(join(bench.project, "allowed")));
    assert.equal(editor.received("session/request_permission").length, 1);
    assert.equal(editor.text(sessionId), "Ran.");
  },

  async "when the grace runs out, a load follows the run to its end"(bench) {
    const line = await bench.line();
    const { editor, sessionId } = await bench.session({ url: line.url, args: ["--reconnect-grace", "1"] });
    const prompt = editor.prompt(sessionId, script({ text: "Before.", tools: [gated(bench)] }, slowly(10)));
    await began(bench);
    line.cut();
    assert.match((await rpcFailure(prompt)).message, /may still be going: reopen this thread/);

    const windows = [await load(bench, sessionId), await load(bench, sessionId, "other-machine")];
    for (const window of windows) assert.equal(window.text(sessionId), "Before.");
    bench.file("go", "");
    for (const window of windows) {
      await window.until(() => window.text(sessionId).endsWith("w9"));
      assert.equal(window.text(sessionId), `Before.\n\n${words(10)}`);
      assert.deepEqual(tools(window, sessionId), [["completed", "through"]]);
    }
  },

  async "two windows that send at the same instant each get their own answer"(bench) {
    const args = ["--no-live", "--session", `shared-${crypto.randomUUID()}`];
    const windows = [await bench.session({ args }), await bench.session({ args })];
    const endings = await Promise.all(
      windows.map(({ editor, sessionId }, i) => editor.prompt(sessionId, script({ ...slowly(3), text: `${i}.{i} ` }))),
    );
    assert.deepEqual(endings.map(({ stopReason }) => stopReason), ["end_turn", "end_turn"]);
    assert.deepEqual(windows.map(({ editor, sessionId }) => editor.text(sessionId)), ["0.0 0.1 0.2", "1.0 1.1 1.2"]);
  },

  async "a run that someone else aborts says so"(bench) {
    const args = ["--session", `shared-${crypto.randomUUID()}`];
    const [{ editor, sessionId }, other] = [await bench.session({ args }), await bench.session({ args })];
    const prompt = editor.prompt(sessionId, script(ENDLESS));
    await streaming(editor, sessionId);
    await other.editor.prompt(other.sessionId, "/stop");
    assert.equal((await prompt).stopReason, "cancelled");
    assert.match(notices(editor, sessionId), /stopped from elsewhere/);
  },

  async "a retry of the model is visible while it happens"(bench) {
    const { editor, sessionId } = await bench.session();
    const prompt = editor.prompt(sessionId, script({ status: 500 }));
    await noticed(editor, sessionId, "The model call failed.");
    editor.cancel(sessionId);
    assert.equal((await prompt).stopReason, "cancelled");
    assert.equal(editor.text(sessionId), "");
  },
};

async function restart(bench: Workbench, gateway: Gateway) {
  const [followed, cancelled] = [await bench.session(), await bench.session()];
  // The gateway resumes a run with a message of its own, so the model plays the same step again.
  const step = slowly(2000);
  const [prompt, unwanted] = [[followed, step], [cancelled, ENDLESS]].map(([{ editor, sessionId }, first]) =>
    editor.prompt(sessionId, script(first))
  );
  for (const { editor, sessionId } of [followed, cancelled]) await streaming(editor, sessionId);
  await gateway.stop("SIGKILL");
  Object.assign(step, { text: "Resumed.", repeat: 1 });
  cancelled.editor.cancel(cancelled.sessionId);
  assert.equal((await unwanted).stopReason, "cancelled");
  await gateway.start();

  assert.equal((await prompt).stopReason, "end_turn");
  assert.match(followed.editor.text(followed.sessionId), /^w0( w\d+)+\n\nResumed\.$/);
  await Promise.all([followed, cancelled].map(({ editor, sessionId }) => answers(editor, sessionId, "Next.")));
}

function step(t: Deno.TestContext, gateway: Gateway, name: string, scenario: Scenario): Promise<boolean> {
  return t.step(name, async () => {
    await using bench = new Workbench(gateway);
    await scenario(bench, gateway);
  });
}

export async function subagentSuite(t: Deno.TestContext, gateway: Gateway): Promise<void> {
  for (const [name, scenario] of Object.entries(SUBAGENTS)) await step(t, gateway, name, scenario);
}

/** All but the restart. It has several runs going at a time. */
export async function outageSuite(t: Deno.TestContext, gateway: Gateway): Promise<void> {
  const waiting = Object.entries(SCENARIOS).values();
  const lane = async () => {
    for (const [name, scenario] of waiting) await step(t, gateway, name, scenario);
  };
  await Promise.all([lane(), lane(), lane()]);
}

/** Kills the gateway once. */
export async function recoverySuite(t: Deno.TestContext, gateway: Gateway): Promise<void> {
  // First, because runs are resumed one at a time, and so may be some that other steps have aborted.
  await step(
    t,
    gateway,
    "after SIGKILL the resumed run is followed, or stopped if it was cancelled meanwhile",
    restart,
  );
  await outageSuite(t, gateway);
}
