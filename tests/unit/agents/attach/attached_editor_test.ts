import assert from "node:assert/strict";
import { join } from "node:path";
import { Office, settle, TOPIC } from "./office.ts";
import { has, makeLink } from "../../../support/system.ts";

const BOUND = { binding: { conversation: TOPIC, kind: "manual" }, replyTo: TOPIC };
const DIFF = { path: "/p/a.txt", oldText: "a\n", newText: "b\n" };
const EDIT = { name: "edit", title: "Edit a.txt", kind: "edit", diffs: [DIFF] };
const REMOVE = { name: "bash", title: "rm a.txt", kind: "execute", input: { command: "rm a.txt" } };
const edited = (id) => [
  { type: "tool_started", id, call: EDIT },
  { type: "tool_finished", id, outcome: { ok: true, output: "", diffs: [DIFF] } },
];

/** An editor that has loaded a session whose first task is running. */
async function attached(office, spawn = {}, name = "zed") {
  const id = await office.spawn({ task: "First", ...spawn });
  const editor = await office.editor(name);
  await editor.open("session/load", id);
  return { id, editor };
}

Deno.test("the editor lists a folder's threads and those beneath it, latest first, also through a link", async () => {
  await using office = new Office();
  const [shop, other] = [office.bench.folder("project/shop"), office.bench.folder("project/shopping")];
  await office.spawn({ cwd: other });
  await office.finish(await office.spawn({ cwd: shop, task: "Fix the cart\nand more", mode: "run" }));
  await office.spawn({ cwd: office.bench.folder("project/shop/web"), label: "review", agentId: "b" });
  const editor = await office.editor();
  const titles = async (cwd) => (await editor.request("session/list", { cwd })).sessions.map(({ title }) => title);
  assert.deepEqual(await titles(shop), ["review (b)", "Fix the cart (a)"]);
  if (has("symbolic links")) {
    makeLink(shop, join(office.cwd, "link"));
    assert.deepEqual(await titles(join(office.cwd, "link")), await titles(shop));
  }
  assert.equal((await titles(undefined)).length, 3);
  await assert.rejects(titles("shop"), /relative/);
  await assert.rejects(editor.open("session/load", "nothing"), { code: -32002 });
});

Deno.test("a load shows each run with its author, diffs and failure, and keeps apart calls that share an id", async () => {
  await using office = new Office();
  const id = await office.spawn({ task: "Edit it", ...BOUND });
  await office.finish(id, ...edited("1"), "Edited.");
  await office.command("prompt", id, "Again");
  await office.emit(id, ...edited("1"));
  office.runtime.move(id, "fail");
  const editor = await office.editor();
  await editor.open("session/load", id);
  assert.equal(editor.text("user_message_chunk"), "[Telegram]\nEdit itAgain");
  assert.equal(editor.text(), "Edited.");
  assert.equal(new Set(editor.of("tool_call").map(({ toolCallId }) => toolCallId)).size, 2);
  assert.deepEqual(editor.of("tool_call_update")[0].content, [{ type: "diff", ...DIFF }]);
  assert.deepEqual(editor.notices(), ["This task failed: failed"]);

  const resumer = await office.editor();
  await resumer.open("session/resume", id);
  assert.deepEqual(resumer.updates.map(({ sessionUpdate }) => sessionUpdate), ["session_info_update"]);
});

Deno.test("a change that no call showed is drawn from the run's own diff", async () => {
  await using office = new Office();
  const { id, editor } = await attached(office);
  const at = (name) => join(office.cwd, name);
  const text = [
    "diff --git a/shown b/shown\n--- a/shown\n+++ b/shown\n@@ -1 +1 @@\n-a\n+b",
    "diff --git a/my cart b/my cart\n--- a/my cart\t\n+++ b/my cart\t\n@@ -1,2 +1,2 @@\n kept\n-old\n+new",
    "diff --git a/logo b/logo\nBinary files a/logo and b/logo differ",
    "diff --git a/spoilt b/spoilt\n--- a/spoilt\n+++ b/spoilt\n@@ -1,3 +1,3 @@\n***",
    'diff --git "a/\\303\\251" "b/\\303\\251"\nnew file mode 100644\n--- /dev/null\n+++ "b/\\303\\251"\n@@ -0,0 +1 @@\n+x',
    "diff --git a/gone b/gone\ndeleted file mode 100644\n--- a/gone\n+++ /dev/null\n@@ -1 +0,0 @@\n-y\n",
  ].join("\n");
  const [started, finished] = edited("1");
  const outcome = { ...finished.outcome, diffs: [{ ...DIFF, path: at("shown") }] };
  await office.emit(id, started, { ...finished, outcome }, { type: "changes", changes: { files: [], diff: { text } } });
  const drawn = editor.of("tool_call_update").flatMap(({ content }) => content);
  assert.deepEqual(drawn.map(({ path, oldText, newText }) => [path, oldText, newText]), [
    [at("shown"), "a\n", "b\n"],
    [at("my cart"), "kept\nold\n", "kept\nnew\n"],
    [at("é"), null, "x\n"],
    [at("gone"), "y\n", ""],
  ]);
});

const FOLLOWERS = [
  { name: "zed", prompts: "First[Telegram]\nSecond", text: /^One\.Two\.$/ },
  { name: "other", prompts: "First", text: /^One\.\s+\*\*Telegram wrote:\*\*\n```text\nSecond\n```\s+Two\.$/ },
  { name: "CodeCompanion", prompts: "First", text: /^$/ },
  { name: "acpx", prompts: "First", text: /^$/ },
];
for (const { name, prompts, text } of FOLLOWERS) {
  Deno.test(`${name} follows the chat's runs in the form that it can draw`, async () => {
    await using office = new Office();
    const { id, editor } = await attached(office, {}, name);
    await office.finish(id, "One.");
    await office.command("prompt", id, "Second", TOPIC);
    await office.finish(id, "Two.");
    assert.equal(editor.text("user_message_chunk"), prompts);
    assert.match(editor.text(), text);
    assert.equal(office.attendance.isAttended(id), ["zed", "other"].includes(name));
    await editor.prompt(id, "Third");
    assert.equal(/One\.[^]*Two\./.test(editor.text()), name !== "acpx");
    assert.ok(office.attendance.isAttended(id));
  });
}

Deno.test("a prompt from the editor waits its turn and is not echoed, and the chat stays bound and sees it", async () => {
  await using office = new Office();
  const { id, editor } = await attached(office, BOUND);
  const link = { type: "resource_link", uri: "file:///p/a.txt", name: "a.txt" };
  const { reply } = await editor.prompt(id, [{ type: "text", text: "Use the-secret ```" }, link]);
  assert.deepEqual(editor.notices(), ["Queued behind 1 task."]);
  await office.finish(id, "One.");
  await office.finish(id, "Two.");
  assert.deepEqual(await reply, { stopReason: "end_turn" });
  assert.deepEqual([editor.text("user_message_chunk"), editor.text()], ["[Telegram]\nFirst", "One.Two."]);
  assert.deepEqual(office.store.promptOf(office.store.lastRun(id)).slice(1), [link]);
  assert.deepEqual(office.notes, ["Asked in the editor, with 1 attachment:\n````\nUse *** ```\n````"]);
  assert.ok(office.store.eventsFor(TOPIC, 0).some(({ event }) => event.text === "Two."));
  assert.equal(office.store.bindingAt(TOPIC).sessionId, id);
});

Deno.test("a prompt ends with its run: cancelled here or elsewhere, failed, or cut off from the server", async () => {
  await using office = new Office();
  const { id, editor } = await attached(office);
  await office.finish(id);
  const endedBy = async (end) => {
    const { reply } = await editor.prompt(id, "Go");
    await end();
    return await reply;
  };
  assert.deepEqual(await endedBy(() => editor.cancel(id)), { stopReason: "cancelled" });
  assert.deepEqual([office.store.lastRun(id).state, editor.notices()], ["cancelled", []]);
  assert.deepEqual(await endedBy(() => office.command("cancel", id)), { stopReason: "cancelled" });
  assert.deepEqual(editor.notices(), ["This task was cancelled elsewhere."]);
  await assert.rejects(endedBy(() => office.runtime.move(id, "fail")), { message: "failed." });
  await assert.rejects(endedBy(() => office.crash()), /The server has stopped/);
});

Deno.test("the editor answers a request with its diff in sight, and the chat is told", async () => {
  await using office = new Office();
  const { id, editor } = await attached(office, BOUND);
  const edit = await office.ask(id, EDIT);
  const [{ toolCall, answer }] = editor.requests;
  assert.equal(toolCall.toolCallId, editor.of("tool_call")[0].toolCallId);
  assert.deepEqual(toolCall.content, [{ type: "diff", ...DIFF }]);
  await answer("deny");
  const removal = await office.ask(id, REMOVE);
  await editor.requests[1].answer("always");
  const again = await office.ask(id, REMOVE);
  assert.deepEqual([edit.chosen, removal.chosen, again.chosen, editor.requests.length], ["no", "yes", "yes", 2]);
  assert.deepEqual(office.notes.filter((note) => note.includes("in the editor")), [
    "Denied in the editor: `Edit a.txt`",
    "Approved in the editor: `rm a.txt`",
  ]);
});

Deno.test("a request that is answered elsewhere is withdrawn, and a late answer allows nothing", async () => {
  await using office = new Office();
  const { id, editor } = await attached(office, BOUND);
  await office.ask(id, EDIT);
  const stale = office.store.questionOf(office.store.lastRun(id).id).id;
  await office.command("answerFromChat", TOPIC, "once");
  assert.ok(editor.requests[0].signal.aborted);
  assert.equal(editor.of("tool_call_update").at(-1).status, "in_progress");
  const next = await office.ask(id, REMOVE);
  await editor.requests[0].answer("once");
  assert.equal(await office.command("answerFromEditor", id, stale, "once"), null);
  assert.equal(next.chosen, undefined);
});

Deno.test("an attached editor can be asked, and closing it neither denies nor stops", async () => {
  await using office = new Office();
  const { id, editor } = await attached(office);
  await office.finish(id);
  await editor.prompt(id, "Remove it");
  const removal = await office.ask(id, REMOVE);
  await editor.requests[0].answer(undefined);
  assert.match(editor.notices().at(-1), /still open/);
  await editor.quit();
  assert.deepEqual([removal.chosen, office.store.lastRun(id).state], [undefined, "running"]);
  assert.partialDeepStrictEqual(office.plane.status(id)[0].asking, { title: "rm a.txt", conversation: null });

  const next = await office.editor();
  await next.open("session/load", id);
  await next.requests[0].answer("once");
  assert.equal(removal.chosen, "yes");
  await next.request("session/close", { sessionId: id });
  assert.equal((await office.ask(id, EDIT)).chosen, "no", "no one is left to ask");
});

Deno.test("unbinding leaves a request open for the editor", async () => {
  await using office = new Office();
  const { id, editor } = await attached(office, BOUND);
  const edit = await office.ask(id, EDIT);
  await office.command("unbind", TOPIC);
  assert.equal(office.plane.status(id)[0].asking.conversation, null);
  await editor.requests[0].answer("once");
  assert.equal(edit.chosen, "yes");
});

Deno.test("a new thread starts its agent with its first prompt, under the id that the editor has", async () => {
  await using office = new Office();
  const editor = await office.editor("zed", { agentId: "b" });
  const { sessionId } = await editor.open("session/new");
  assert.deepEqual(office.plane.status(), []);
  const { reply } = await editor.prompt(sessionId, "Begin");
  await settle();
  await office.finish(sessionId, "Begun.");
  await reply;
  const [{ agentId, mode, cwd }] = office.plane.status(sessionId);
  assert.deepEqual([agentId, mode, cwd, editor.text()], ["b", "persistent", office.cwd, "Begun."]);

  const outside = await editor.request("session/new", { cwd: office.bench.home, mcpServers: [] });
  await assert.rejects((await editor.prompt(outside.sessionId, "Begin")).reply, /not a folder within a workspace root/);
});

Deno.test("a prompt resumes a closed session, and both are one thread", async () => {
  await using office = new Office();
  const { id, editor } = await attached(office, { mode: "run", label: "fix" });
  await office.finish(id, "One.");
  const { reply } = await editor.prompt(id, "More");
  await settle();
  const { id: successor, agentSessionId } = office.plane.find("fix");
  assert.deepEqual([office.plane.find(id).state, office.plane.find(id).agentSessionId], ["closed", agentSessionId]);
  await office.finish(successor, "Two.");
  await reply;
  assert.deepEqual(editor.notices(), [`This session was closed, and goes on as ${successor}.`]);

  const later = await office.editor("zed", { continues: true });
  assert.deepEqual((await later.request("session/list", {})).sessions.map((each) => each.sessionId), [successor]);
  assert.equal((await later.open("session/new")).sessionId, successor);
  await later.open("session/load", id);
  assert.equal(later.text(), "One.Two.");
});

Deno.test("the editor shows and sets the model", async () => {
  await using office = new Office();
  const { id, editor } = await attached(office);
  const choices = [{ value: "x", name: "X" }, { value: "y", name: "Y" }];
  office.store.atomically(() => office.store.setSettings(id, { model: { current: "x", choices } }));
  await settle();
  assert.deepEqual(editor.of("config_option_update")[0].configOptions[0].options, choices);
  const set = (value) => editor.request("session/set_config_option", { sessionId: id, configId: "model", value });
  assert.equal((await set("y")).configOptions[0].currentValue, "y");
  await assert.rejects(set("z"), /no model "z"/);
});

const text = (text) => ({ type: "text", text });
const BUFFER = { type: "resource", resource: { uri: "file:///p/.env", text: "KEY=private" } };
const QUOTED = [
  ["CodeCompanion.nvim", [text("KEY=private"), text("Explain")], "Asked in the editor:\n```\nExplain\n```"],
  [
    "zed",
    [text("Explain"), BUFFER, text("to me")],
    "Asked in the editor, with 1 attachment:\n```\nExplain\nto me\n```",
  ],
  ["other", [text("KEY=private"), text("Explain")], "Asked in the editor."],
  [
    "linking",
    [text("KEY=private"), { type: "resource_link", uri: "file:///a", name: "a" }, text("Explain")],
    "Asked in the editor, with 1 attachment.",
  ],
];
for (const [name, prompt, note] of QUOTED) {
  Deno.test(`a chat sees nothing of the buffers that ${name} attaches, and the agent gets them`, async () => {
    await using office = new Office();
    const { id, editor } = await attached(office, BOUND, name);
    await office.finish(id);
    await editor.prompt(id, prompt);
    assert.deepEqual(office.notes, [note]);
    assert.match(JSON.stringify(office.store.promptOf(office.store.lastRun(id))), /KEY=private/);
  });
}

for (const [where, spawn] of [["bound", BOUND], ["unbound", {}]]) {
  Deno.test(`a client's error denies a request of its own prompt in a session that is ${where}`, async () => {
    await using office = new Office();
    const { id, editor } = await attached(office, spawn, "acpx");
    await office.finish(id);
    const { reply } = await editor.prompt(id, "Remove it");
    const removal = await office.ask(id, REMOVE);
    await editor.requests[0].fail();
    assert.equal(removal.chosen, "no");
    await office.finish(id);
    assert.deepEqual(await reply, { stopReason: "end_turn" });
  });

  Deno.test(`a client's error leaves another's request only to a chat, in a session that is ${where}`, async () => {
    await using office = new Office();
    const { id, editor } = await attached(office, spawn);
    const removal = await office.ask(id, REMOVE);
    await editor.requests[0].fail();
    assert.equal(removal.chosen, spawn === BOUND ? undefined : "no");
  });
}

Deno.test("an editor that quits with a request unanswered denies nothing", async () => {
  await using office = new Office();
  const { id, editor } = await attached(office);
  const removal = await office.ask(id, REMOVE);
  await editor.quit();
  assert.deepEqual([editor.requests.length, removal.chosen], [1, undefined]);
});

Deno.test("a one-shot client that chooses nothing denies, unless it has cancelled its prompt", async () => {
  await using office = new Office();
  const { id, editor } = await attached(office, BOUND, "acpx");
  await office.finish(id);
  await editor.prompt(id, "Remove it");
  const removal = await office.ask(id, REMOVE);
  await editor.requests[0].answer(undefined);
  assert.equal(removal.chosen, "no");
  await office.ask(id, EDIT);
  await Promise.all([editor.cancel(id), editor.requests[1].answer(undefined)]);
  assert.deepEqual([editor.notices(), office.notes.filter((note) => note.startsWith("Denied")).length], [[], 1]);
});

Deno.test("a form goes whole to an editor that has forms, also while the chat is answering it", async () => {
  await using office = new Office();
  const id = await office.spawn({ ...BOUND, task: "Paint it" });
  const [plain, rich] = [await office.editor(), await office.editor("zed", {}, { elicitation: { form: {} } })];
  for (const editor of [plain, rich]) await editor.open("session/load", id);
  const properties = { colour: { type: "string" }, coats: { type: "integer" } };
  const asked = await office.askForm(id, properties);
  await office.command("answerFromChat", TOPIC, { text: "red" });
  assert.deepEqual([plain.requests, rich.requests.map((each) => each.requestedSchema.properties)], [[], [properties]]);
  await rich.requests[0].answer({ action: "accept", content: { colour: "blue", coats: 2 } });
  assert.deepEqual(asked.reply, { action: "accept", content: { colour: "blue", coats: 2 } });
  assert.equal(office.notes.at(-1), "Answered in the editor: `coats`");
});

Deno.test("a form is declined if the only one to ask is an editor without forms", async () => {
  await using office = new Office();
  const { id } = await attached(office);
  assert.deepEqual((await office.askForm(id, { colour: { type: "string" } })).reply, { action: "decline" });
});
