/** Questions, cancels, and taking a turn back. */
import assert from "node:assert/strict";
import { existsSync, symlinkSync, writeFileSync } from "node:fs";
import { choose, script, until } from "../../../../harness/mod.ts";
import { isAlive } from "../../../support/invocation.ts";
import { ASK, edit, type LocalScene, read, run, write } from "./scene.ts";

export async function controlSteps(t: Deno.TestContext, scene: LocalScene): Promise<void> {
  const { gateway } = scene;

  await t.step("--approve says what may change, and only all reaches a private file", async () => {
    const project = scene.project({ ".env": "A=private-value\n" });
    const seen = {};
    for (const level of ["none", "edits", "all"]) {
      const calls = [write(`${level}.txt`), run(`touch ${level}.ran`), write(`.git/${level}`), read(".env")];
      const { results } = await scene.job(project.cwd, ["--approve", level], ...calls);
      seen[level] = [`${level}.txt`, `${level}.ran`, `.git/${level}`].map((name) => existsSync(project.path(name)));
      seen[level].push(results[3].includes("private-value"));
    }
    assert.deepEqual(seen, {
      none: [false, false, false, false],
      edits: [true, false, false, false],
      all: [true, true, true, true],
    });
  });

  await t.step("an editor's folders are reached, and nothing beside them or through a link", async () => {
    const [project, further, outside] = [
      scene.project(),
      scene.project({ lib: "shared" }),
      scene.project({ s: "canary" }),
    ];
    symlinkSync(outside.cwd, project.path("link"));
    await using user = await scene.window(project.cwd, { params: { additionalDirectories: [further.cwd] } });
    const results = await user.use(
      read(further.path("lib")),
      read(outside.path("s")),
      read("link/s"),
      write("link/s"),
    );
    assert.equal(results[0], "shared");
    for (const result of results.slice(1)) assert.match(result, /outside/);
    assert.deepEqual([outside.text("s"), user.asked()], ["canary", []]);
  });

  await t.step("a request shows the diff, and a file that changes meanwhile is not overwritten", async () => {
    const project = scene.project({ a: "one\n" });
    const handlers = {
      [ASK]: (request) => (writeFileSync(project.path("a"), "one, by hand\n"), choose("allow_once")(request)),
    };
    await using user = await scene.window(project.cwd, { handlers });
    assert.match((await user.use(edit("a", "one", "two")))[0], /changed/);
    const diff = { type: "diff", path: project.path("a"), oldText: "one\n", newText: "two\n" };
    assert.deepEqual([user.editor.received(ASK)[0].toolCall.content, project.text("a")], [[diff], "one, by hand\n"]);
  });

  await t.step("access, always, /diff and /undo all last when the thread is reopened", async () => {
    const project = scene.project({ a: "one\n", b: "old\n" });
    await using first = await scene.window(project.cwd, { handlers: { [ASK]: choose("allow_always") } });
    await first.use(edit("a", "one", "two"), run("true"));
    await first.use(edit("a", "two", "three"), write("c"), edit("b", "old", "new"), run("true"));
    assert.deepEqual(first.asked(), ["Edit a", "true"]);
    await first.editor.close();

    writeFileSync(project.path("b"), "by hand\n");
    await using second = await scene.window(project.cwd, { thread: first.id });
    assert.match(
      await second.command("/diff"),
      /`a`\n```diff\n@@ -1,1 \+1,1 @@\n-one\n\+three\n[^]*`c` \(new\)[^]*`b` \(also/,
    );
    assert.match(await second.command("/undo"), /Put back `a`\.\n- Removed `c`\.\n- Left `b` as it is/);
    assert.deepEqual([project.text("a"), project.text("b"), existsSync(project.path("c"))], [
      "two\n",
      "by hand\n",
      false,
    ]);
    await second.use(run("true"), run("true "), run("true; true"));
    assert.deepEqual(second.asked(), ["true; true"]);
    await second.access("read-only");
    const fork = await second.editor.request("session/fork", { sessionId: first.id, cwd: project.cwd, mcpServers: [] });
    assert.equal(fork.configOptions[0].currentValue, "read-only");
  });

  await t.step("output is live and has no secret, and a cancel or a quit ends the command's children", async () => {
    const project = scene.project({ secret: gateway.token });
    await using user = await scene.window(project.cwd, { capabilities: { _meta: { terminal_output: true } } });
    for (const [count, end] of [() => user.editor.cancel(user.id), () => user.editor.close()].entries()) {
      user.editor.prompt(
        user.id,
        script({ tools: [run(`sleep 600 & echo "$(cat secret) pid${count}=$!"; wait`)] }),
      );
      const output = () => user.editor.updates(user.id).map(({ _meta }) => _meta?.terminal_output?.data).join("");
      const [, pid] = await until(() => output().match(`\\*\\*\\* pid${count}=(\\d+)\n`));
      await end();
      await until(() => !isAlive(Number(pid)), { timeoutMs: 5000 });
    }
    assert.ok(!JSON.stringify(user.editor.frames).includes(gateway.token));
  });

  for (const flag of ["--local", "--editor-tools"]) {
    await t.step(`with ${flag}, the editor's buffers and terminal do the work`, async () => {
      const project = scene.project({ a: "saved\n" });
      const buffers = new Map([[project.path("a"), "unsaved one\n"]]);
      const commands = new Map();
      const handlers = {
        "fs/read_text_file": ({ path }) => ({ content: buffers.get(path) ?? "" }),
        "fs/write_text_file": ({ path, content }) => void buffers.set(path, content),
        "terminal/create": ({ command, args, cwd, env = [] }) => {
          const options = { args, cwd, env: Object.fromEntries(env.map(({ name, value }) => [name, value])) };
          commands.set(`t${commands.size}`, new Deno.Command(command, options).output());
          return { terminalId: `t${commands.size - 1}` };
        },
        "terminal/wait_for_exit": async ({ terminalId }) => ({ exitCode: (await commands.get(terminalId)).code }),
        "terminal/output": async ({ terminalId }) => (
          { output: new TextDecoder().decode((await commands.get(terminalId)).stdout), truncated: false }
        ),
        "terminal/kill": () => ({}),
        "terminal/release": () => ({}),
      };
      const capabilities = { fs: { readTextFile: true, writeTextFile: true }, terminal: true };
      await using user = await scene.window(project.cwd, { args: [flag], capabilities, handlers });
      const results = await user.use(edit("a", "one", "two"), run("cat a"), { name: "project_list", args: {} });
      assert.deepEqual([buffers.get(project.path("a")), project.text("a")], ["unsaved two\n", "saved\n"]);
      assert.match(results.slice(1).join(), /^saved\n[^]*,a$/);
      assert.ok(user.editor.updates(user.id).some(({ content }) => content?.[0]?.type === "terminal"));
    });
  }

  await t.step("after a crash of the gateway, the resumed run falls back on no file of the gateway's", async () => {
    const project = scene.project();
    // A session with a name of the user's has no mark in its key.
    const options = {
      args: ["--local", "--session", "lent-by-name"],
      handlers: { [ASK]: () => new Promise(() => {}) },
    };
    await using user = await scene.window(project.cwd, options);
    const stray = { name: "write", args: { path: "stray.txt", content: "x" } };
    const turn = user.editor.prompt(
      user.id,
      script({ tools: [write("a")] }, { tools: [stray] }, { text: "Over." }),
    );
    await until(() => user.asked().length);
    await gateway.restart("SIGKILL");
    await turn;
    assert.match(JSON.stringify(gateway.modelRequests.at(-1)), /Nothing was done: write would act on the gateway/);
    assert.deepEqual([existsSync(`${gateway.workspace}/stray.txt`), existsSync(project.path("a"))], [false, false]);
    await user.access("workspace");
    await user.use(write("b"));
    assert.equal(project.text("b"), "x\n");
  });
}
