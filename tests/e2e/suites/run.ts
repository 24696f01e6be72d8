import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { Invocation } from "../../support/invocation.ts";
import { callAsOwner } from "../../../harness/operator.ts";
import { freePort, type Gateway, script, Workbench } from "../../../harness/mod.ts";

const exec = (command) => ({ name: "exec", args: { command } });
const endless = { text: "w{i} ", repeat: 2_000, delayMs: 50 };

export async function runSuite(t: Deno.TestContext, gateway: Gateway): Promise<void> {
  await using bench = new Workbench(gateway);
  const connection = ["--url", gateway.url, "--token-file", gateway.tokenFile];
  const run = (...args) => bench.run(["run", ...connection, ...args]);
  const start = (...args) => new Invocation(bench, [...args, ...connection]);
  const lastRequest = () => JSON.stringify(gateway.modelRequests.at(-1));

  await t.step("stdout has the answer alone, without its escape sequences", async () => {
    const steps = [{ think: "Hm.", text: "First.", tools: [exec("echo out")] }, { text: "\x1b[31mSecond." }];
    const { code, stdout, stderr } = await run("--approve", "all", script(...steps));
    assert.deepEqual([code, stdout], [0, "First.\n\nSecond.\n"]);
    assert.match(stderr, /Hm\.\n● echo out\n {2}Approved: echo out\n {2}out\n/);
  });

  await t.step("a command is denied unless all are approved", async () => {
    for (const approve of [[], ["--approve", "reads"]]) {
      const { code, stderr } = await run(...approve, script({ tools: [exec("touch made")] }));
      assert.deepEqual([code, existsSync(`${bench.project}/made`), /Denied: touch made/.test(stderr)], [
        0,
        false,
        true,
      ]);
    }
  });

  await t.step("stdin, --file, --cwd and --model reach the model, and JSON has one event a line", async () => {
    const file = bench.file("notes.txt", "\ufeffkiwi-notes\r\n");
    await using job = start(
      "run",
      "-",
      "--format",
      "json",
      "--model",
      "scripted-b",
      "--file",
      file,
      "--cwd",
      bench.folder("sub"),
    );
    assert.equal(await job.finish(script({ text: "Read." })), 0);
    const events = job.stdout.trim().split("\n").map((line) => JSON.parse(line));
    assert.deepEqual(events.map(({ type }) => type).filter((type) => type !== "usage"), [
      "session",
      "text_delta",
      "turn_completed",
    ]);
    assert.equal(events[1].text, "Read.");
    assert.match(lastRequest(), /Working directory: \S+sub.*kiwi-notes/);
    assert.equal(gateway.modelRequests.at(-1).model, "scripted-b");
  });

  const writing = (path) =>
    script({ text: "Looking.", tools: [{ name: "write", args: { path, content: "x" } }] }, { text: "{}" });
  const isWritten = (path) => existsSync(`${bench.project}/${path}`);

  await t.step("--read-only holds for its run alone, also when that is killed", async () => {
    const session = ["--session", "review", "--approve", "all"];
    const review = await run(...session, "--read-only", "--format", "final", writing("kept"));
    assert.deepEqual([review.code, review.stdout, isWritten("kept")], [0, "{}\n", false]);
    const next = await run(...session, writing("next"));
    assert.deepEqual([isWritten("next"), /read-only/.test(next.stderr)], [true, false]);

    const late = { ...endless, repeat: 30, tools: [{ name: "write", args: { path: "late", content: "x" } }] };
    await using killed = start("run", ...session, "--read-only", script(late, { text: "Over." }));
    await killed.shows("w1");
    killed.kill("SIGKILL");
    const { stderr } = await run(...session, writing("after"));
    assert.deepEqual([isWritten("late"), isWritten("after")], [false, true]);
    assert.match(stderr, /had left this thread read-only/);
  });

  await t.step("--read-only stops when another client lifts the mode", async () => {
    await using job = start("run", "--session", "lifted", "--read-only", script(endless));
    await job.shows("w1");
    await callAsOwner(gateway, "sessions.patch", { key: "agent:main:lifted", permissionMode: null });
    assert.equal(await job.status, 1);
    assert.match(job.stderr, /changed from elsewhere.*was stopped/);
    assert.doesNotMatch(job.stdout, /w1999/);
  });

  await t.step("--ephemeral leaves no thread, also without admin, and unread input is reported", async () => {
    const ledger = ["--ledger-dir", bench.folder("ci")];
    const flags = [...ledger, "--scopes", "read,write", "--file", bench.file("empty.diff", ""), "--format", "json"];
    await using job = start("run", "--ephemeral", ...flags, "hi");
    assert.equal(await job.finish("A diff."), 0, job.stderr);
    assert.match(job.stderr, /Stdin was not read.*--file -\n.*empty\.diff is empty/);
    assert.deepEqual(JSON.parse((await bench.run(["ledger", "list", "--json", ...ledger])).stdout), []);
    const { sessionKey } = JSON.parse(job.stdout.split("\n")[0]);
    assert.match((await run("--session", sessionKey, "--require-existing", "hi")).stderr, /no (session|thread)/);
  });

  await t.step("sessions finds a thread from another machine, and its id or --continue goes on with it", async () => {
    const [laptop, server] = ["laptop", "server"].map((name) => ["--ledger-dir", bench.folder(name)]);
    const json = async (...args) => JSON.parse((await bench.run([...args, "--json"])).stdout);
    const cwd = ["--cwd", bench.folder("orchard")];
    for (const text of ["Plant \x1b[2Jtrees", "a quince"]) await run(...laptop, ...cwd, "--session", "trees", text);
    assert.equal((await json("ledger", "list", ...laptop)).length, 1);
    assert.equal((await json("ledger", "export", "--offline", "agent:main:trees", ...laptop)).turns.length, 2);

    const [found, ...others] = await json("sessions", "--search", "Quince", ...server, ...connection);
    assert.deepEqual([found.key, found.cwd, found.running, others], ["agent:main:trees", cwd[1], false, []]);
    const { stdout } = await bench.run(["sessions", ...server, ...connection]);
    assert.match(stdout, new RegExp(`^${found.id.slice(0, 8)} +now +main +\\S*orchard +Plant`, "m"));
    assert.ok(!stdout.includes("\x1b"));

    await run(...server, ...cwd, "--session", found.id.slice(0, 8), "a medlar");
    await run(...server, "elsewhere");
    await run(...server, ...cwd, "--continue", "which fruit");
    assert.match(lastRequest(), /a quince.*a medlar.*which fruit/);
    assert.equal((await json("ledger", "export", "--offline", found.id, ...server)).turns.length, 2);
  });

  const goal = { tools: [{ name: "tool_call", args: { id: "create_goal", args: { objective: "Stay." } } }] };
  const slow = { text: ["", "Too late."], delayMs: 5_000 };
  const FAILURES = [
    ["--continue in an unused folder", 1, /no thread in/, () => run("--cwd", bench.folder("new"), "-c", "hi")],
    ["--continue with --session", 2, /each choose a thread/, () => run("--continue", "--session", "a", "hi")],
    ["--read-only with a command", 2, /cannot be kept read-only/, () => run("--read-only", "/new")],
    ["--read-only with a tool that acts", 1, /called create_goal/, () => run("--read-only", script(goal, slow))],
    ["a cut final answer", 1, /token limit/, () => run("--format", "final", script({ text: "{", finish: "length" }))],
    ["an id that no thread has", 1, /No thread has the id/, () => run("--session", "4fa484c6", "hi")],
    ["an unknown thinking level", 2, /Use one of: off/, () => run("--thinking", "nope", "hi")],
    ["a failed turn", 1, /bad body/, () => run(script({ status: 400, text: "bad body" }))],
    ["an unknown model", 2, /scripted-b/, () => run("--model", "nope", "hi")],
    ["a missing file", 2, /absent\.txt/, () => run("--file", "absent.txt", "hi")],
    ["an empty prompt", 2, /empty/, () => run()],
    [
      "a wrong token",
      3,
      /refused the token/,
      () => bench.run(["run", "--url", gateway.url, "--token", "not-it", "hi"]),
    ],
    [
      "no gateway",
      3,
      /Cannot reach/,
      async () => bench.run(["run", "--url", `ws://127.0.0.1:${await freePort()}`, "hi"]),
    ],
  ];
  for (const [what, status, words, attempt] of FAILURES) {
    await t.step(`${what} gives status ${status}`, async () => {
      const { code, stdout, stderr } = await attempt();
      assert.deepEqual([code, stdout], [status, ""]);
      assert.match(stderr, words);
    });
  }

  for (const [what, status, flags] of [["a timeout", 124, ["--timeout", "4"]], ["Ctrl-C", 130, []]]) {
    await t.step(`${what} gives status ${status} and aborts the run`, async () => {
      const session = ["--session", `stop-${status}`];
      await using job = start("run", ...session, ...flags, script(endless));
      if (status === 130) await job.shows("w1").then(() => job.kill("SIGINT"));
      assert.equal(await job.status, status);
      // A prompt waits for its session's earlier run, which would otherwise go on for 100 s.
      const next = await run(...session, "--timeout", "30", script({ text: "Free." }));
      assert.deepEqual([next.code, next.stdout], [0, "Free.\n"]);
    });
  }

  await t.step("client asks for an approval, and goes on after a cancelled turn", async () => {
    await using client = new Invocation(bench, ["acp", "client", "--server-args", ...connection]);
    await client.type(`${script({ tools: [exec("touch allowed")] }, { text: "Made." })}\ny\n${script(endless)}\n`);
    await client.shows("w1");
    client.kill("SIGINT");
    await client.shows("Cancelled.");
    assert.equal(await client.finish(`${script({ text: "Next." })}\n`), 0);
    assert.match(client.stdout, /^Made\.\nw0 w1[^]*\nNext\.\n$/);
    assert.ok(existsSync(`${bench.project}/allowed`));
  });
}
