import assert from "node:assert/strict";
import { Workbench } from "../../../harness/mod.ts";
import { Disk } from "../../../src/project/disk.ts";
import { Project } from "../../../src/project/project.ts";

/** `answer` is the user's to every question. */
function projectIn(bench, mode, answer = "once") {
  const [asked, ran, thread] = [[], [], { access: { mode, always: [] } }];
  const run = ({ command }) => (ran.push(command), { output: "", exit: { code: 0, signal: null }, timedOut: false });
  const folder = new Disk({ folders: [bench.project], guarded: [] });
  const project = new Project(bench.project, folder, { run }, thread);
  const user = {
    signal: new AbortController().signal,
    untilShown() {},
    ask: (
      { action, file },
    ) => (asked.push(file?.name ?? action.command), typeof answer === "string" ? answer : answer(thread)),
  };
  const call = (name, args) =>
    project.call(`project_${name}`, args, user).then(({ result }) => result.content[0].text, ({ message }) => message);
  return { call, asked, ran, text: (name) => Deno.readTextFileSync(`${bench.project}/${name}`) };
}

const MODES = [
  ["read-only", [".env"], "old", []],
  ["guarded", [".env", "a", ".env", "make"], "new", ["make"]],
  ["workspace", [".env", ".env", "make"], "new", ["make"]],
  ["full", [], "new", ["make"]],
];
for (const [mode, questions, text, commands] of MODES) {
  Deno.test(`${mode} asks about ${questions.join(", ") || "nothing"}`, async () => {
    await using bench = new Workbench();
    for (const name of ["a", ".env"]) bench.file(`project/${name}`, "old");
    const { call, asked, ran, text: textOf } = projectIn(bench, mode);
    for (const path of ["a", ".env"]) await call("read", { path });
    for (const path of ["a", ".env"]) await call("write", { path, content: "new" });
    await call("run", { command: "make" });
    assert.deepEqual([asked, textOf("a"), textOf(".env"), ran], [questions, text, text, commands]);
  });
}

Deno.test("the joiners of an escaped prompt reach no file or command, and a file's own stay", async () => {
  await using bench = new Workbench();
  bench.file("project/own", "a \u2060/b");
  const { call, ran, text } = projectIn(bench, "full");
  await call("write", { path: "a", content: "GET \u2060/status\u2060!" });
  await call("edit", { path: "a", old_text: "\u2060/status", new_text: "$\u2060name" });
  await call("edit", { path: "own", old_text: "\u2060/b", new_text: "\u2060/c" });
  await call("run", { command: "ls \u2060/tmp" });
  assert.deepEqual([text("a"), text("own"), ran], ["GET $name\u2060!", "a \u2060/c", ["ls /tmp"]]);
});

Deno.test("always covers edits, or one command, and never a sensitive file", async () => {
  await using bench = new Workbench();
  const { call, asked } = projectIn(bench, "guarded", "always");
  for (const path of ["a", "b", ".env", ".git/config", ".env"]) {
    await call("write", { path, content: `${asked.length}` });
  }
  for (const command of ["make", "make", "make; rm a"]) await call("run", { command });
  assert.deepEqual(asked, ["a", ".env", ".git/config", ".env", "make", "make; rm a"]);
});

Deno.test("an edit that does not fit tells nothing of a sensitive file without a question", async () => {
  await using bench = new Workbench();
  bench.file("project/.env", "PIN=12\n");
  const { call } = projectIn(bench, "workspace", "no");
  for (const old_text of ["PIN=1", "PIN=2"]) {
    assert.match(await call("edit", { path: ".env", old_text, new_text: "" }), /did not allow/);
  }
  assert.match(await call("write", { path: ".env", content: "PIN=12\n" }), /did not allow/);
});

Deno.test("a file that has changed since the model saw it is edited, but not replaced until it is read again", async () => {
  await using bench = new Workbench();
  bench.file("project/a", "one\n");
  const { call, text } = projectIn(bench, "full");
  await call("read", { path: "a" });
  bench.file("project/a", "one\nby hand\n");
  await call("edit", { path: "a", old_text: "one", new_text: "two" });
  assert.match(await call("write", { path: "a", content: "three\n" }), /has changed since you saw it/);
  assert.equal(text("a"), "two\nby hand\n");
  await call("read", { path: "a" });
  assert.equal(await call("write", { path: "a", content: "three\n" }), "Changed a.");
});

Deno.test("a mode that turns read-only during a question wins over the answer", async () => {
  await using bench = new Workbench();
  const { call, ran } = projectIn(
    bench,
    "guarded",
    (thread) => (thread.access = { mode: "read-only", always: [] }, "once"),
  );
  assert.match(await call("run", { command: "make" }), /read-only/);
  assert.deepEqual(ran, []);
});

Deno.test("wrong arguments are named", async () => {
  await using bench = new Workbench();
  assert.match(await projectIn(bench, "full").call("edit", { path: "a", oldText: "x" }), /old_text[^]*new_text/);
});

Deno.test("a file is replaced only once all of it has been read", async () => {
  await using bench = new Workbench();
  bench.file("project/a", "1\n2\n3\n");
  const { call, text } = projectIn(bench, "full");
  for (const range of [{ line: 3 }, { limit: 1 }, { line: 3 }, { line: 2 }]) {
    assert.match(await call("write", { path: "a", content: "new\n" }), /is there already/);
    await call("read", { path: "a", ...range });
  }
  for (const content of ["new\n", "newer\n"]) await call("write", { path: "a", content });
  assert.equal(text("a"), "newer\n");
});
