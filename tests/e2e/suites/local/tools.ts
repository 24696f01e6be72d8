/** What must hold on every gateway that runs the plugin. */
import assert from "node:assert/strict";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { script, until } from "../../../../harness/mod.ts";
import { ASK, edit, type LocalScene, read, run, tool, wrapped, write } from "./scene.ts";

export async function toolSteps(t: Deno.TestContext, scene: LocalScene): Promise<void> {
  const { gateway, bench, agent: { workspace } } = scene;

  await t.step("a job without admin finds a fault, mends it and runs the test", async () => {
    const project = scene.project({ "src/calc.sh": "\uFEFFecho $((2 - 3))\r\n", "AGENTS.md": "Prices are in cents." });
    const flags = ["--approve", "all", "--scopes", "read,write", "--ledger-dir", bench.folder("narrow")];
    const calls = [
      tool("list"),
      tool("search", { pattern: "2 - 3" }),
      read("src/calc.sh"),
      edit("src/calc.sh", "-", "+"),
    ];
    const { results, system, stderr } = await scene.job(project.cwd, flags, ...calls, run("env; pwd; exit 3"));
    assert.equal(project.text("src/calc.sh"), "\uFEFFecho $((2 + 3))\r\n");
    [/^AGENTS\.md\nsrc\/calc\.sh$/, /^src\/calc\.sh:1:/, /^echo/, /^Changed/, /KEPT=[^]*project-\d+\n\n.*code 3/]
      .forEach((pattern, index) => assert.match(results[index], pattern));
    assert.doesNotMatch(results[4], /HIDDEN/);
    assert.ok(system.includes(JSON.stringify(project.cwd)) && system.includes("Prices are in cents."));
    assert.match(stderr, /● Edit src\/calc\.sh\n[^]*\+.?echo \$\(\(2 \+ 3[^]*failed with status 3/);
  });

  await t.step("a read-only job has the three readers and nothing else", async () => {
    const { offered, results } = await scene.job(scene.project({ a: "here" }).cwd, ["--read-only"], read("a"));
    assert.deepEqual([offered.sort(), results], [["project_list", "project_read", "project_search"], ["here"]]);
  });

  await t.step("the gateway's own tools reach skills and notes, and no other file", async () => {
    const skill = join(workspace, "skills", "tax");
    mkdirSync(skill, { recursive: true });
    writeFileSync(join(skill, "SKILL.md"), "---\nname: tax\ndescription: Tax rules.\n---\nRound down.");
    await using user = await scene.window(scene.project().cwd);
    const own = (name, args) => ({ name, args });
    const results = await user.use(
      own("read", { path: join(skill, "SKILL.md") }),
      own("write", { path: "memory/today.md", content: "Noted." }),
      own("write", { path: "src/tax.js", content: "x" }),
      own("read", { path: gateway.configPath }),
      own("exec", { command: "touch ran" }),
    );
    assert.match(results[0], /Round down/);
    assert.equal(readFileSync(join(workspace, "memory/today.md"), "utf8"), "Noted.");
    for (const result of results.slice(2, 4)) assert.match(result, /Nothing was done.*project_\*/);
    assert.deepEqual(["src", "ran"].filter((name) => existsSync(join(workspace, name))), []);
    assert.equal(user.editor.updates(user.id, "tool_call")[1].title, "On the gateway: Write memory/today.md");
    assert.deepEqual(user.notices(), []);
  });

  await t.step("a subagent works on the project, and its edit is asked for and shown", async () => {
    const project = scene.project({ a: "one\n" });
    await using user = await scene.window(project.cwd);
    const task = script({ tools: [edit("a", "one", "two")] }, {
      text: `Edited. ${script({ text: "The helper has edited it." })}`,
    });
    const args = { task, label: "editor" };
    const spawn = gateway.version === "2026.8.2" ? { name: "sessions_spawn", args } : wrapped("sessions_spawn", args);
    await user.editor.prompt(user.id, script({ tools: [spawn] }, { text: "Spawned." }));
    assert.deepEqual([project.text("a"), user.asked()], ["two\n", ["Edit a"]]);
    assert.match(await user.command("/diff"), /-one\n\+two/);
  });

  await t.step("a call outlasts a dropped line, whenever that drops, and runs once", async () => {
    const [project, line] = [scene.project(), await bench.line()];
    await using user = await scene.window(project.cwd, { url: line.url });
    await user.access("full");
    const marker = script(
      { tools: [run("echo one >> log; sleep 1; echo first")] },
      { text: ["Now ", "the ", "next."], delayMs: 400, tools: [run("echo two >> log; echo second")] },
    );
    const turn = user.editor.prompt(user.id, marker);
    for (const isTime of [() => existsSync(project.path("log")), () => user.editor.text(user.id).includes("Now")]) {
      await until(isTime, { intervalMs: 10 });
      line.cut();
      await new Promise((resolve) => setTimeout(resolve, 2000));
      line.restore();
    }
    assert.equal((await turn).stopReason, "end_turn");
    assert.equal(project.text("log"), "one\ntwo\n");
    assert.match(scene.seenIn(marker, 2).results.join(), /^first[^]*,second/);
  });

  await t.step("another client's turn and another session get nothing, also while ours is open", async () => {
    const project = scene.project({ a: "strangers-canary" });
    await using own = await scene.window(project.cwd, { handlers: { [ASK]: () => new Promise(() => {}) } });
    own.use(write("b")).catch(() => {});
    await until(() => own.asked().length);
    await using stranger = await scene.window(project.cwd, { args: [], home: "elsewhere" });
    await stranger.use(read("a"));
    own.editor.cancel(own.id);

    await using guest = await scene.window(project.cwd, { args: [], home: "elsewhere", thread: own.id });
    await guest.use(read("a"));
    assert.match((await guest.use({ name: "write", args: { path: "guest.txt", content: "x" } }))[0], /not connected/);
    assert.doesNotMatch(JSON.stringify(gateway.modelRequests), /strangers-canary/);
    assert.match(guest.notices().join(), /was lent with --local/);
    assert.equal(existsSync(project.path("b")), false);
  });
}
