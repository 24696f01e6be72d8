import assert from "node:assert/strict";
import { join } from "node:path";
import { exec, RICH_CLIENT, type Scene, type Thread } from "./scene.ts";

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

export async function toolSteps(t: Deno.TestContext, scene: Scene): Promise<void> {
  const { bench, rich } = scene;
  const thread = await scene.open(rich);
  const path = bench.file("project/calc.js", "1\n2\n3\n4\n5\n6\n7\nreturn a - b;\n");
  const use = async (name: string, args: Record<string, unknown>) => {
    await thread.play({ tools: [{ name, args }] }, { text: `Used ${name}.` });
    return thread.toolCalls.at(-1)!;
  };
  // On the oldest gateway, the folder is sure to hold only from the second turn on.
  if (scene.isOldest) await thread.play({ text: "Hello." });

  await t.step("an edit of a relative path happens in the editor's folder, and shows as a diff", async () => {
    const { title, locations, content } = await use("edit", {
      path: "calc.js",
      edits: [{ oldText: "-", newText: "+" }],
    });
    assert.match(Deno.readTextFileSync(path), /a \+ b/);
    assert.deepEqual([title, locations], ["Edit calc.js", [{ path, line: 8 }]]);
    const [oldText, newText] = ["4\n5\n6\n7\nreturn a - b;\n", "4\n5\n6\n7\nreturn a + b;\n"];
    assert.deepEqual(content, [{ type: "diff", path, oldText, newText }]);
  });

  await t.step("a failed edit shows its reason, and no diff", async () => {
    const { status, content } = await use("edit", { path: "calc.js", edits: [{ oldText: "absent", newText: "x" }] });
    assert.deepEqual([status, content?.map(({ type }) => type)], ["failed", ["content"]]);
    assert.match(JSON.stringify(content), /Could not find/);
  });

  await t.step("a write and a patch show what they changed, and no invented old text", async () => {
    const made = join(bench.project, "new.txt");
    const written = await use("write", { path: "new.txt", content: "one\n" });
    if (scene.isOldest) assert.equal(written.content?.[0]?.type, "content");
    else assert.deepEqual(written.content, [{ type: "diff", path: made, oldText: null, newText: "one\n" }]);
    const input = "*** Begin Patch\n*** Update File: new.txt\n@@\n-one\n+two\n*** End Patch";
    const patched = await use("apply_patch", { input });
    assert.deepEqual(patched.content, [{ type: "diff", path: made, oldText: "one\n", newText: "two\n" }]);
    assert.equal(Deno.readTextFileSync(made), "two\n");
    if (!scene.isOldest) assert.deepEqual(patched.locations, [{ path: made, line: 1 }]);
  });

  await t.step("a command shows as a terminal, with live output, its folder and its exit status", async () => {
    bench.file("project/slow.sh", "pwd\nuntil [ -e go ]; do sleep 0.05; done\necho last\nexit 3\n");
    const ending = thread.play({ tools: [exec("sh slow.sh")] });
    await rich.until(() => terminalsOf(thread)[0]?.output, { timeoutMs: 20_000 });
    bench.file("project/go", "");
    await ending;
    const cwd = bench.project;
    assert.deepEqual(terminalsOf(thread), [{ cwd, output: `${cwd}\nlast`, code: 3, status: "failed" }]);
  });

  await t.step("a plan shows as a plan, and not as a tool call", async () => {
    const calls = thread.toolCalls.length;
    if (scene.isOldest) await use("update_plan", { plan: PLAN });
    else await use("tool_call", { id: "progress_card", args: { plan: PLAN } });
    const entries = rich.updates(thread.id, "plan").at(-1)?.entries;
    assert.deepEqual(entries?.map(({ content, status }) => ({ step: content, status })), PLAN);
    assert.equal(thread.toolCalls.length, calls);
  });

  await t.step("all of it looks the same after session/load", async () => {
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
    assert.ok(notice?.includes(scene.isOldest ? "where the gateway was started" : `Tools run in ${workspace}`), notice);
    assert.deepEqual(others, []);
  });

  await t.step("the agent is told of a project's further folders, and a relative one is refused", async () => {
    const library = bench.folder("lib [1]");
    const wide = await scene.open(rich, { additionalDirectories: [library] });
    await wide.play({ text: "Two folders." });
    assert.ok(scene.heard("Two folders.").includes(`also has these folders: "${library}".`));
    await assert.rejects(scene.open(rich, { additionalDirectories: ["lib"] }), /"lib" is relative/);
  });

  await t.step("attaching to a conversation from another folder does not move it", async () => {
    const _meta = { sessionKey: thread.opened._meta?.sessionKey };
    const attached = await scene.open(rich, { cwd: bench.folder("other"), _meta });
    await attached.play({ tools: [exec("pwd")] });
    assert.deepEqual(terminalsOf(attached).map(({ output }) => output), [bench.project]);
  });
}
