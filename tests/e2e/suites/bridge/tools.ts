import assert from "node:assert/strict";
import { join } from "node:path";
import { script } from "../../../../harness/mod.ts";
import { exec, RICH_CLIENT, type Scene, textBlock, Thread } from "./scene.ts";

const PLAN = [{ step: "Read", status: "completed" }, { step: "Fix", status: "in_progress" }];

/** What each terminal ends up showing. */
function terminalsOf({ editor, id, toolCalls }: Thread) {
  // deno-lint-ignore no-explicit-any
  const metas = editor.updates(id).map(({ _meta }): any => _meta ?? {});
  return toolCalls.filter(({ content }) => content?.[0]?.type === "terminal").map(({ toolCallId, status }) => {
    const parts = (name: string) => metas.map((meta) => meta[name]).filter((each) => each?.terminal_id === toolCallId);
    return {
      cwd: parts("terminal_info")[0]?.cwd,
      output: parts("terminal_output").map(({ data }) => data).join("").trim(),
      code: parts("terminal_exit")[0]?.exit_code,
      status,
    };
  });
}

const edit = (oldText: string, newText: string) => ({
  name: "edit",
  args: { path: "calc.js", edits: [{ oldText, newText }] },
});

async function use(thread: Thread, tool: { name: string; args: Record<string, unknown> }) {
  await thread.play({ tools: [tool] }, { text: `Used ${tool.name}.` });
  return thread.toolCalls.at(-1)!;
}

export async function toolSteps(t: Deno.TestContext, scene: Scene): Promise<void> {
  const { bench, rich } = scene;
  const step = (name: string, body: (thread: Thread) => Promise<void>) =>
    t.step(name, async () => {
      const thread = await scene.open(rich);
      // On the oldest gateway, the folder is sure to hold only from the second turn on.
      if (scene.isOldest) await thread.play({ text: "Hello." });
      await body(thread);
    });
  const calculator = () => bench.file("project/calc.js", "1\n2\n3\n4\n5\n6\n7\nreturn a - b;\n");
  const plan = scene.isOldest
    ? { name: "update_plan", args: { plan: PLAN } }
    : { name: "tool_call", args: { id: "progress_card", args: { plan: PLAN } } };

  await step("an edit of a relative path happens in the editor's folder, and shows as a diff", async (thread) => {
    const path = calculator();
    const { title, locations, content } = await use(thread, edit("-", "+"));
    assert.match(Deno.readTextFileSync(path), /a \+ b/);
    assert.deepEqual([title, locations], ["Edit calc.js", [{ path, line: 8 }]]);
    const [oldText, newText] = ["4\n5\n6\n7\nreturn a - b;\n", "4\n5\n6\n7\nreturn a + b;\n"];
    assert.deepEqual(content, [{ type: "diff", path, oldText, newText }]);
  });

  await step("a failed edit shows its reason, and no diff", async (thread) => {
    calculator();
    const { status, content } = await use(thread, edit("absent", "x"));
    assert.deepEqual([status, content?.map(({ type }) => type)], ["failed", ["content"]]);
    assert.match(JSON.stringify(content), /Could not find/);
  });

  await step("a write and a patch show what they changed, and no invented old text", async (thread) => {
    const made = join(bench.project, "new.txt");
    const written = await use(thread, { name: "write", args: { path: "new.txt", content: "one\n" } });
    if (scene.isOldest) assert.equal(written.content?.[0]?.type, "content");
    else assert.deepEqual(written.content, [{ type: "diff", path: made, oldText: null, newText: "one\n" }]);
    const input = "*** Begin Patch\n*** Update File: new.txt\n@@\n-one\n+two\n*** End Patch";
    const patched = await use(thread, { name: "apply_patch", args: { input } });
    assert.deepEqual(patched.content, [{ type: "diff", path: made, oldText: "one\n", newText: "two\n" }]);
    assert.equal(Deno.readTextFileSync(made), "two\n");
    if (!scene.isOldest) assert.deepEqual(patched.locations, [{ path: made, line: 1 }]);
  });

  await step("a command shows as a terminal, with live output, its folder and its exit status", async (thread) => {
    bench.file("project/slow.sh", "pwd\nuntil [ -e go ]; do sleep 0.05; done\necho last\nexit 3\n");
    const ending = thread.play({ tools: [exec("sh slow.sh")] });
    await rich.until(() => terminalsOf(thread)[0]?.output, { timeoutMs: 20_000 });
    bench.file("project/go", "");
    await ending;
    const cwd = bench.project;
    assert.deepEqual(terminalsOf(thread), [{ cwd, output: `${cwd}\nlast`, code: 3, status: "failed" }]);
  });

  await step("a plan shows as a plan, and not as a tool call", async (thread) => {
    await use(thread, plan);
    const entries = rich.updates(thread.id, "plan").at(-1)?.entries;
    assert.deepEqual(entries?.map(({ content, status }) => ({ step: content, status })), PLAN);
    assert.deepEqual(thread.toolCalls, []);
  });

  await step("diffs, a failure, a terminal and a plan look the same after session/load", async (thread) => {
    calculator();
    const write = { name: "write", args: { path: "loaded.txt", content: "one\n" } };
    const tools = [edit("-", "+"), edit("absent", "x"), write, exec("pwd"), plan];
    await thread.play(...tools.map((tool) => ({ text: `Using ${tool.name}.`, tools: [tool] })), { text: "Done." });
    assert.equal(thread.toolCalls.length, 4);
    await using editor = bench.editor();
    await editor.initialize(RICH_CLIENT);
    const loaded = await scene.load(thread, editor);
    const picture = (shown: Thread) => ({
      answer: shown.answer,
      toolCalls: shown.toolCalls,
      terminals: terminalsOf(shown),
      options: shown.options,
      plan: shown.editor.updates(shown.id, "plan").at(-1),
      title: shown.editor.updates(shown.id, "session_info_update").at(-1)?.title,
    });
    const usage = ({ editor, id }: Thread) => JSON.stringify(editor.updates(id, "usage_update").at(-1));
    await editor.until(() => usage(loaded) && usage(loaded) === usage(thread), { timeoutMs: 10_000 });
    assert.deepEqual(picture(loaded), picture(thread));
    assert.deepEqual(rich.updates(thread.id, "notice"), []);
  });

  await t.step("a folder that the gateway's host lacks gets one notice of where tools run", async () => {
    const lost = await scene.open(rich, { cwd: join(bench.root, "absent") });
    await lost.play({ text: "Hello." });
    await lost.play({ tools: [exec("pwd")] });
    const [notice, ...others] = rich.updates(lost.id, "notice").map(({ title }) => title);
    const { home, workspace } = scene.gateway;
    assert.equal(terminalsOf(lost)[0]?.output.split("\n").at(-1), scene.isOldest ? home : workspace);
    assert.match(notice, /^Tools run in .* on the gateway, which cannot reach your folder .*absent/);
    assert.deepEqual(
      [lost.toolCalls[0].title, lost.permissionRequests[0].toolCall.title],
      Array(2).fill("On the gateway: pwd"),
    );
    assert.deepEqual(others, []);
  });

  await t.step("a folder of the same name with other files is not the user's, live or reloaded", async () => {
    const cwd = bench.folder("namesake");
    const ours = bench.file("namesake/ours.txt", "On the laptop.");
    const [editor, later] = [bench.editor({ cwd }), bench.editor({ cwd, home: "namesake-home" })];
    for (const each of [editor, later]) await each.initialize({ session: { notices: {} } });
    // From here on, the folder stands for the server's.
    Deno.removeSync(ours);
    const thread = await scene.open(editor, { cwd });
    await thread.play({ text: "Placed." });
    const marker = script({ tools: [{ name: "write", args: { path: "src/tax.js", content: "rate\n" } }] });
    await thread.say(marker);
    assert.match(scene.heard(marker), /you have only what is attached/);
    assert.doesNotMatch(scene.heard(marker), /Working directory/);
    assert.equal(editor.updates(thread.id, "notice").length, 1);
    await later.request("session/load", { sessionId: thread.id, cwd, mcpServers: [] });
    for (const { toolCalls: [call] } of [thread, new Thread(later, thread.id, {})]) {
      assert.deepEqual([call.title, call.locations], ["On the gateway: Write src/tax.js", undefined]);
      assert.deepEqual(call.content, [textBlock("```diff\n+rate\n```")]);
    }
  });

  await step("in the user's folder, the agent is told where its own notes belong", async (thread) => {
    await thread.say("Note this down.");
    assert.ok(scene.heard("Note this down.").includes(`belong in your workspace, "${scene.gateway.workspace}"`));
  });

  await step("a mentioned file reaches the model as written, and reloads as it was sent", async (thread) => {
    const text = "export const schema = {\n  token: secret.optional(),\n};";
    const marker = script({ text: "Read." });
    await thread.say([{ type: "text", text: marker }, { type: "resource", resource: { uri: "file:///s.js", text } }]);
    assert.ok(scene.heard(marker).includes("token: secret.optional(),"), scene.heard(marker));
    await using other = bench.editor({ home: "mention-home" });
    await other.initialize();
    await scene.load(thread, other);
    assert.doesNotMatch(other.text(thread.id, "user_message_chunk"), /exact|claw-acp/);
  });

  await t.step("the agent is told of a project's further folders, and a relative one is refused", async () => {
    const library = bench.folder("lib [1]");
    const wide = await scene.open(rich, { additionalDirectories: [library] });
    const marker = script({ text: "Two folders." });
    await wide.say(marker);
    assert.ok(scene.heard(marker).includes(`also has these folders: "${library}".`));
    await assert.rejects(scene.open(rich, { additionalDirectories: ["lib"] }), /"lib" is relative/);
  });

  await step("attaching to a conversation from another folder does not move it", async (thread) => {
    await thread.play({ text: "Placed." });
    const _meta = { sessionKey: thread.opened._meta?.sessionKey };
    const attached = await scene.open(rich, { cwd: bench.folder("other"), _meta });
    await attached.play({ tools: [exec("pwd")] });
    assert.deepEqual(terminalsOf(attached).map(({ output }) => output), [bench.project]);
  });
}
