import assert from "node:assert/strict";
import { RequestError } from "@agentclientprotocol/sdk/unstable";
import { Editor } from "../../../../src/bridge/editor.ts";
import { EditorFiles } from "../../../../src/bridge/editor_tools/files.ts";
import { claimToolName } from "../../../../src/bridge/editor_tools/mcp_names.ts";
import { runInTerminal } from "../../../../src/bridge/editor_tools/terminal.ts";

/** An editor whose replies are `handlers`. A request that is cancelled stops waiting, as the SDK's does. */
function editorWith(handlers, capabilities = { fs: { readTextFile: true, writeTextFile: true } }) {
  const asked = [];
  const request = (method, params, { cancellationSignal }) =>
    new Promise((resolve, reject) => {
      asked.push({ method, ...params, cancellationSignal });
      if (cancellationSignal?.aborted) reject(new Error("cancelled"));
      cancellationSignal?.addEventListener("abort", () => reject(new Error("cancelled")));
      Promise.try(handlers[method] ?? (() => ({})), params).then(resolve, reject);
    });
  return { editor: new Editor({ request, notify: () => Promise.resolve() }, capabilities, "s"), asked };
}

function writing() {
  const state = { buffer: "old\n", decision: Promise.withResolvers(), turn: new AbortController() };
  const { editor, asked } = editorWith({
    "fs/read_text_file": () =>
      state.buffer === null ? Promise.reject(new RequestError(-32002, "Gone")) : { content: state.buffer },
    "fs/write_text_file": ({ content }) => void (state.buffer = content),
    "session/request_permission": () => state.decision.promise,
  });
  const tool = new EditorFiles(editor, "/w", [], 5).tools().find(({ name }) => name === "editor_write_file");
  const context = { toolCallId: "t", call: new AbortController().signal, turn: state.turn.signal };
  return Object.assign(state, {
    write: (content = "new\n") => tool.serve({ path: "a.txt", content }, context),
    allow: () => state.decision.resolve({ outcome: { outcome: "selected", optionId: "allow-once" } }),
    questions: () => asked.filter(({ method }) => method === "session/request_permission"),
  });
}

Deno.test("a write waits for a slow user over repeated calls, with one question and a true diff", async () => {
  const file = writing();
  await assert.rejects(file.write(), /Repeat this call/);
  await assert.rejects(file.write(), /Repeat this call/);
  file.allow();
  await file.decision.promise;
  assert.equal(file.buffer, "old\n", "an answer with no call waiting wrote the file");
  assert.match((await file.write()).details.patch, /-old\n\+new\n/);
  assert.equal(file.buffer, "new\n");
  assert.deepEqual(file.questions().map(({ toolCall }) => toolCall.content), [[
    { type: "diff", path: "/w/a.txt", oldText: "old\n", newText: "new\n" },
  ]]);
});

Deno.test("a question that the editor drops with its failed call is asked again, on a call of its own", async () => {
  const file = writing();
  await assert.rejects(file.write(), /Repeat this call/);
  const dropped = file.decision;
  file.decision = Promise.withResolvers();
  dropped.resolve({ outcome: { outcome: "cancelled" } });
  await assert.rejects(file.write(), /Repeat this call/);
  file.allow();
  await file.write();
  assert.equal(file.buffer, "new\n");
  const [first, second, third] = file.questions().map(({ toolCall }) => toolCall);
  assert.deepEqual([second, third], [{ ...first, toolCallId: "t-review" }, undefined]);
});

Deno.test("a question that is dismissed while its call waits is a refusal", async () => {
  const file = writing();
  file.decision.resolve({ outcome: { outcome: "cancelled" } });
  await assert.rejects(file.write(), /did not allow/);
  assert.deepEqual([file.buffer, file.questions().length], ["old\n", 1]);
});

Deno.test("other text for the same file withdraws the open question", async () => {
  const file = writing();
  await assert.rejects(file.write("first\n"), /Repeat this call/);
  await assert.rejects(file.write("second\n"), /Repeat this call/);
  assert.deepEqual(file.questions().map(({ cancellationSignal }) => cancellationSignal.aborted), [true, false]);
  file.allow();
  await file.write("second\n");
  assert.equal(file.buffer, "second\n");
});

Deno.test("a write does not undo what the user typed while deciding", async () => {
  const file = writing();
  await assert.rejects(file.write(), /Repeat this call/);
  file.buffer = "typed\n";
  file.allow();
  await assert.rejects(file.write(), /changed while/);
  assert.equal(file.buffer, "typed\n");
});

Deno.test("a write that is allowed after its turn changes nothing", async () => {
  const file = writing();
  await assert.rejects(file.write(), /Repeat this call/);
  file.turn.abort();
  file.allow();
  await assert.rejects(file.write(), /did not allow/);
  assert.equal(file.buffer, "old\n");
});

Deno.test("a missing file is shown and reported as new", async () => {
  const file = Object.assign(writing(), { buffer: null });
  file.allow();
  assert.deepEqual((await file.write()).details, { created: true });
  assert.equal(file.questions()[0].toolCall.content[0].oldText, null);
});

Deno.test("only what the editor declares is published, and a long read says where to go on", async () => {
  const { editor } = editorWith({ "fs/read_text_file": () => ({ content: `${"x".repeat(99)}\n`.repeat(1000) }) }, {
    fs: { readTextFile: true },
  });
  const tools = new EditorFiles(editor, "/w").tools();
  assert.deepEqual(tools.map(({ name }) => name), ["editor_read_file"]);
  assert.match((await tools[0].serve({ path: "a", line: 11 }, {})).content[0].text, /line 611 to go on/);
});

Deno.test("a read that is cut inside a line says that the rest of the line is missing", async () => {
  const { editor } = editorWith({ "fs/read_text_file": () => ({ content: `${"x".repeat(70_000)}\nnext\n` }) });
  const [read] = new EditorFiles(editor, "/w").tools();
  const { content: [{ text }] } = await read.serve({ path: "a", line: 11 }, {});
  assert.match(text.slice(-200), /The rest of line 11 is too long to read.*line 12 to go on/);
});

for (const [what, timeoutMs] of [["a cancel", undefined], ["a timeout", 1]]) {
  Deno.test(`${what} kills and releases the terminal`, async () => {
    const cancel = new AbortController();
    const { editor, asked } = editorWith({
      "terminal/create": () => ({ terminalId: "t" }),
      "terminal/wait_for_exit": () => new Promise(() => timeoutMs || cancel.abort()),
      "terminal/output": () => ({ output: "so far", truncated: false }),
    });
    const running = runInTerminal({ command: ["sh", "-c", "x"], timeoutMs }, { editor, folder: "/w" }, cancel.signal);
    if (timeoutMs) assert.partialDeepStrictEqual(await running, { timedOut: true, success: false, stdout: "so far" });
    else await assert.rejects(running, /cancelled/);
    const steps = asked.map(({ method }) => method).filter((method) => /kill|release/.test(method));
    assert.deepEqual(steps, ["terminal/kill", "terminal/release"]);
  });
}

Deno.test("claimToolName() gives names that the gateway takes, and no two alike", () => {
  const taken = new Set(["editor_read_file"]);
  const pairs = [["notes", "find"], ["my notes", "a.b/c"], ["1pw", "get"], ["Notes", "FIND"], ["editor", "read_file"], [
    "s",
    "x".repeat(70),
  ], ["s", "x".repeat(71)]];
  assert.deepEqual(pairs.map((pair) => claimToolName(...pair, taken)), [
    "notes_find",
    "my_notes_a_b_c",
    "mcp_1pw_get",
    "Notes_FIND_2",
    "editor_read_file_2",
    `s_${"x".repeat(62)}`,
    `s_${"x".repeat(60)}_2`,
  ]);
});

Deno.test("the editor's files include the project's further folders, and nothing beside them", async () => {
  const { editor, asked } = editorWith({ "fs/read_text_file": () => ({ content: "x" }) });
  const [tool] = new EditorFiles(editor, "/w", ["/lib"]).tools();
  const read = (path) => tool.serve({ path }, { call: new AbortController().signal });
  for (const path of ["a", "/lib/a", "../lib/b"]) await read(path);
  for (const path of ["/library/a", "/lib/../etc/a"]) await assert.rejects(read(path), /outside the project/);
  assert.deepEqual(asked.map(({ path }) => path), ["/w/a", "/lib/a", "/lib/b"]);
});
