/** `agents serve` and its commands through the executable, with a stub agent or opencode, and a gateway that is down. */
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { openPlaneDatabase } from "../../src/agents/plane/schema.ts";
import { freePort } from "../../harness/free_port.ts";
import { Invocation, isAlive } from "../support/invocation.ts";
import { script, Workbench } from "../../harness/mod.ts";
import { ScriptedModel } from "../../harness/model.ts";
import { opencode, OPENCODES } from "../support/opencode.ts";
import { STUB_AGENT } from "../support/stub_agent.ts";
import { until } from "../../harness/until.ts";

const TOKEN = "the-gateway-token";

class Tenant implements AsyncDisposable {
  readonly #resources = new AsyncDisposableStack();
  readonly bench = this.#resources.use(new Workbench());
  /** Too long for a socket's address. */
  readonly state = join(this.bench.root, "state-".repeat(30));
  readonly url = `ws://127.0.0.1:${freePort()}`;

  start(args: string[], env = {}): Invocation {
    const all = { CLAW_ACP_LEDGER_DIR: this.state, ...env };
    return this.#resources.use(new Invocation(this.bench, ["agents", ...args], all));
  }

  async serve(acp = {}, env = {}): Promise<Invocation> {
    const agents = { stub: { command: STUB_AGENT, env: { DENO_DIR: denoDir } } };
    const base = { defaultAgent: "stub", allowedAgents: ["stub"], workspaceRoots: ["project"], agents };
    const path = this.bench.file("agents.json5", JSON.stringify({ acp: { ...base, ...acp } }));
    const server = this.start(["serve", "--config", path, "--url", this.url, "--token", TOKEN], env);
    await Promise.race([server.shows("Serving agents"), server.status.then(() => assert.fail(server.stderr))]);
    return server;
  }

  async run(...args: string[]) {
    const command = this.start(args);
    return { code: await command.finish(), stdout: command.stdout, stderr: command.stderr };
  }

  /** The stdout of a command that must succeed. */
  async ok(...args: string[]): Promise<string> {
    const { code, stdout, stderr } = await this.run(...args);
    assert.equal(code, 0, stderr);
    return stdout;
  }

  async json(...args: string[]) {
    return JSON.parse(await this.ok(...args, "--json"));
  }

  async fails(status: number, message: RegExp, ...args: string[]): Promise<void> {
    const { code, stderr } = await this.run(...args);
    assert.match(stderr, message);
    assert.equal(code, status);
  }

  /** Waits until the session's report passes `test`. */
  reaches(session: string, test = (_report) => true) {
    return until(async () => (await this.json("status", session)).find(test), { what: `${test}` });
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#resources.disposeAsync();
  }
}

/** The stub's packages are cached here, and a test's home folder is empty. */
const { denoDir } = JSON.parse(
  new TextDecoder().decode(new Deno.Command(Deno.execPath(), { args: ["info", "--json"] }).outputSync().stdout),
);

/** Has the agent tell its pid, and those of a child in its process group and of one outside it. */
const FAMILY = "whoami; child; child detached; say ready";
const pidsIn = (answer: string) => [...answer.matchAll(/(?:"pid":|child )(\d+)/g)].map((match) => Number(match[1]));

async function allEnd(pids: number[]): Promise<void> {
  assert.equal(pids.length, 3);
  await until(() => !pids.some(isAlive), { timeoutMs: 10_000 });
}

Deno.test("agents: without a server, each command says so", async () => {
  await using tenant = new Tenant();
  for (const line of ["spawn x", "prompt s x", "status", "cancel s", "close s", "bind s discord:1", "unbind s"]) {
    await tenant.fails(3, /^claw-acp: No server is running on .*agents serve/, ...line.split(" "));
  }
  const { code, stdout } = await tenant.run("doctor", "--json");
  assert.deepEqual([code, JSON.parse(stdout).checks.map(({ name, ok }) => [name, ok])], [1, [["server", false]]]);
  await tenant.fails(2, /--config FILE/, "serve");
  await tenant.fails(2, /TASK is missing/, "prompt", "s");
});

Deno.test("agents: one server", async (t) => {
  await using tenant = new Tenant();
  const { bench } = tenant;
  Deno.symlinkSync(bench.project, join(bench.home, "src"));
  const secrets = {
    OPENCLAW_GATEWAY_PASSWORD: "another",
    RENAMED: TOKEN,
    HEADER: `Bearer ${TOKEN}`,
    MODEL_KEY: "kept",
  };
  const server = await tenant.serve({ maxConcurrentSessions: 2, workspaceRoots: ["~/src"] }, secrets);

  await t.step("run mode does one task in its folder, and ends the agent with its children", async () => {
    const cwd = bench.folder("project/a");
    const answer = await tenant.ok("spawn", FAMILY, "--wait", "--cwd", "~/src/a", "--label", "once");
    assert.equal(JSON.parse(answer.split("\n")[0]).cwd, cwd);
    await allEnd(pidsIn(answer));
    const { state, mode, lastRun } = await tenant.reaches("once");
    assert.deepEqual([state, mode, lastRun.state, lastRun.answer], ["closed", "run", "completed", answer]);
  });

  await t.step("a closed session is resumed under the agent's own id", async () => {
    const { sessionId, cwd } = JSON.parse((await tenant.reaches("once")).lastRun.answer.split("\n")[0]);
    const again = JSON.parse(await tenant.ok("spawn", "whoami", "--wait", "--resume", "once"));
    assert.deepEqual([again.sessionId, again.cwd], [sessionId, cwd]);
    await tenant.fails(2, /can continue only with stub, in .*a\./, "spawn", "--resume", "once", "--cwd", ".");
    assert.match(await tenant.ok("sessions", "--closed"), new RegExp(`once +stub +${sessionId} +completed`));
    assert.match(await tenant.ok("close", sessionId), new RegExp(`own session id: ${sessionId}`));
  });

  await t.step("a persistent session keeps its agent, and takes a task from stdin", async () => {
    await tenant.ok("spawn", "--label", "p");
    const piped = tenant.start(["prompt", "p", "-", "--wait"]);
    assert.equal(await piped.finish("\ufeffwhoami\r\n"), 0);
    assert.equal(await tenant.ok("prompt", "p", "whoami", "--wait"), piped.stdout);
    await tenant.fails(2, /still open/, "spawn", "--resume", "p");
    await tenant.fails(2, /has the label "p"/, "spawn", "--label", "p");
  });

  await t.step("steer redirects a run, and sessions, model and help answer", async () => {
    const { runId } = await tenant.json("prompt", "p", "say begun; hang");
    await tenant.reaches("p", ({ lastRun }) => lastRun.answer === "begun\n");
    assert.match(await tenant.ok("steer", "p", "say turned", "--wait"), /begun\s+turned/);
    const [{ lastRun }] = await tenant.json("sessions");
    assert.deepEqual([lastRun.runId, lastRun.state, lastRun.answer], [runId, "completed", "turned\n"]);
    assert.match(await tenant.ok("model", "p"), /no choice of model/);
    await tenant.fails(2, /no choice of mode/, "mode", "p", "plan");
    assert.match(await tenant.ok("help"), /agents steer/);
  });

  await t.step("a run ends with its changed files, and diff prints their exact bytes", async () => {
    const folder = tenant.bench.folder("project/repository");
    execFileSync("git", ["init", "--quiet", folder]);
    const run = tenant.start(["spawn", "--cwd", folder, "--label", "d", "--wait", `sh begun; await ${folder}/new`]);
    await run.shows("begun");
    Deno.writeTextFileSync(tenant.bench.file("new", ""), "\x1b[2J\r\n");
    Deno.renameSync(join(tenant.bench.root, "new"), join(folder, "new"));
    await run.finish();
    assert.match(run.stderr, /1 file changed:\nA new \+1 −0/);
    assert.ok((await tenant.ok("diff", "d")).endsWith("@@ -0,0 +1 @@\n+\x1b[2J\r\n"));
  });

  await t.step("--wait --json prints the events", async () => {
    const lines = (await tenant.ok("prompt", "p", "say hi", "--wait", "--json")).trim().split("\n");
    assert.deepEqual(lines.map((line) => JSON.parse(line).type), ["session", "text_delta", "turn_completed"]);
  });

  await t.step("the agent's environment has no secret of the gateway", async () => {
    const environment = JSON.parse(await tenant.ok("prompt", "p", "environment", "--wait"));
    const names = [...Object.keys(secrets), "NO_PROXY"];
    assert.deepEqual(names.filter((name) => name in environment), ["MODEL_KEY"]);
  });

  await t.step("output is inert", async () => {
    assert.equal(await tenant.ok("prompt", "p", "say ESC[2Ja\x9bb", "--wait"), "ab\n");
    for (const flags of [[], ["--json"]]) assert.doesNotMatch(await tenant.ok("status", "p", ...flags), /[^\P{Cc}\n]/u);
  });

  await t.step("a read in its folder is approved, and what no one can approve is denied", async () => {
    Deno.symlinkSync(bench.file("home/key", ""), join(bench.project, "key"));
    const { stdout, stderr } = await tenant.run("prompt", "p", "read a; read ../a; read key; edit a", "--wait");
    assert.deepEqual(stdout.split(/\s+/), ["allowed", "refused", "refused", "refused", ""]);
    assert.match(stderr, /Denied, as no one can be asked.*Edit a/);
  });

  await t.step("a failed turn and a dead agent fail the run, and the session goes on", async () => {
    await tenant.fails(1, /out of credit/, "prompt", "p", "fail out of credit", "--wait");
    await tenant.fails(1, /gone away/, "prompt", "p", "die", "--wait");
    assert.equal((await tenant.reaches("p")).state, "error");
    assert.equal(await tenant.ok("prompt", "p", "say back", "--wait"), "back\n");
  });

  await t.step("a retried command acts once, and cancel ends the running and the queued", async () => {
    const waiting = tenant.start(["prompt", "p", "say begun; hang", "--wait"]);
    await waiting.shows("begun");
    const retries = await Promise.all([1, 2, 3].map(() => tenant.json("prompt", "p", "say next", "--key", "k")));
    assert.equal(new Set(retries.map(({ runId }) => runId)).size, 1);
    await tenant.fails(2, /different command/, "prompt", "p", "say other", "--key", "k");
    assert.equal((await tenant.json("cancel", "p")).cancelled, 2);
    assert.equal(await waiting.finish(), 1);
    assert.match(waiting.stderr, /was cancelled/);
  });

  await t.step("Ctrl-C ends the waiting and not the run", async () => {
    const go = join(bench.root, "go");
    const waiting = tenant.start(["prompt", "p", `say begun; await ${go}`, "--wait"]);
    await waiting.shows("begun");
    waiting.kill("SIGINT");
    assert.equal(await waiting.finish(), 130);
    bench.file("go", "");
    await tenant.reaches("p", ({ lastRun }) => lastRun.state === "completed");
  });

  await t.step("what is not allowed is refused", async () => {
    Deno.symlinkSync(bench.home, join(bench.project, "link"));
    for (const cwd of ["..", "link", "absent", bench.folder("project-2"), bench.file("project/file", "")]) {
      await tenant.fails(2, /not a folder within a workspace root/, "spawn", "say x", "--cwd", cwd);
    }
    await tenant.fails(2, /"codex" is not allowed. Use one of: stub/, "spawn", "say x", "--agent", "codex");
    await tenant.fails(2, /TASK is empty/, "spawn", " ");
    await tenant.fails(1, /no session "nope"/, "prompt", "nope", "say x");
  });

  await t.step("a folder that has become a link to the outside is refused at the next start", async () => {
    const cwd = bench.folder("project/moved");
    await tenant.fails(1, /gone away/, "spawn", "die", "--wait", "--mode=persistent", "--label=m", "--cwd", cwd);
    Deno.removeSync(cwd);
    Deno.symlinkSync(bench.home, cwd);
    await tenant.fails(1, /not a folder within a workspace root/, "prompt", "m", "say x", "--wait");
  });

  await t.step("at the limit, a session that is idle makes room, and one at work does not", async () => {
    await tenant.ok("prompt", "p", "hang");
    const { sessionId: idle } = await tenant.reaches("m");
    const { sessionId, closed } = await tenant.json("spawn", "hang");
    assert.deepEqual(closed, [idle]);
    await tenant.fails(2, /is closed/, "prompt", "m", "say x");
    await tenant.fails(1, /2 sessions are open, which is the limit/, "spawn");
    await tenant.ok("close", sessionId);
    await tenant.ok("cancel", "p");
    assert.equal(await tenant.ok("spawn", "say room", "--wait"), "room\n");
  });

  await t.step("an editor that setup has configured is asked, and client goes on after it", async () => {
    const { stdout } = await bench.run(["setup", "zed", "--agents", "--ledger-dir", tenant.state]);
    const { command, args } = JSON.parse(stdout).agent_servers["Coding agents"];
    const { editor, sessionId } = await bench.session({ command: [command, ...args], client: "zed" });
    editor.handlers["session/request_permission"] = () => editor.kill();
    await assert.rejects(editor.prompt(sessionId, "edit a.txt"));

    const next = bench.editor({ command: [command, ...args] });
    await next.initialize();
    await next.request("session/load", { sessionId, cwd: bench.project, mcpServers: [] });
    await next.until(() => next.text(sessionId) === "allowed\n");
    const client = await bench.run(["client", "--agents", "-c", "--ledger-dir", tenant.state, "say from the terminal"]);
    assert.equal(client.stdout, "from the terminal\n", client.stderr);
    await next.until(() => next.text(sessionId).endsWith("```\n\nfrom the terminal\n"));
    assert.deepEqual(await next.close(), { code: 0, signal: null });
    await tenant.ok("close", sessionId);
  });

  await t.step("the log says once why the gateway is away, and doctor finds nothing else", async () => {
    assert.equal(server.stderr.match(/Cannot reach the gateway/g).length, 1);
    const { code, stdout } = await tenant.run("doctor", "--json");
    assert.deepEqual([code, JSON.parse(stdout).checks.flatMap(({ name, ok }) => ok ? [] : name)], [1, ["gateway"]]);
  });

  const serveAgain = ["serve", "--config", join(bench.root, "agents.json5"), "--url"];
  await t.step("a second server is refused", () => tenant.fails(1, /already running/, ...serveAgain, tenant.url));

  await t.step("SIGTERM ends the agents, fails their runs and exits 0", async () => {
    const waiting = tenant.start(["prompt", "p", `${FAMILY}; deaf`, "--wait"]);
    await waiting.shows("ready");
    server.kill("SIGTERM");
    assert.deepEqual([await server.finish(), await waiting.finish()], [0, 1]);
    assert.match(waiting.stderr, /server stopped during this run/);
    await allEnd(pidsIn(waiting.stdout));
    assert.doesNotMatch(server.stderr, new RegExp(`unexpected|${TOKEN}`));
  });

  await t.step("another gateway is refused", async () => {
    await tenant.fails(2, /holds the agents of ws:.*not of ws:/, ...serveAgain, `${tenant.url}/other`);
  });
});

Deno.test("agents: work in a repository", async (t) => {
  await using tenant = new Tenant();
  const { bench, bench: { project } } = tenant;
  const identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
  const git = (cwd, ...args) => execFileSync("git", [...identity, ...args], { cwd, encoding: "utf8" });
  const listed = bench.file("listed.json", "[]");
  const serve = () => tenant.serve({ workspaceRoots: [bench.folder("first"), "project"] }, { STUB_SESSIONS: listed });
  const server = await serve();
  const sub = bench.folder("project/sub");

  await t.step("spawn takes the current folder, and a list shows the task", async () => {
    assert.equal(JSON.parse(await tenant.ok("spawn", "whoami\nagain", "--wait")).cwd, project);
    assert.match(await tenant.ok("sessions", "--closed"), /TASK\n.* whoami again\n/);
  });

  await t.step("a worktree needs a repository, a commit, and a folder that is in it", async () => {
    await tenant.fails(2, /not in a git repository/, "spawn", "--worktree");
    git(project, "init", "-q");
    await tenant.fails(2, /no commit/, "spawn", "--worktree");
    bench.file("project/sub/kept", "kept\n");
    git(project, "add", ".");
    git(project, "commit", "-qm", "first");
    await tenant.fails(2, /no committed file/, "spawn", "--worktree", "--cwd", bench.folder("project/new"));
  });

  await t.step("a worktree outlasts its one task, and goes once its work is committed", async () => {
    const { stderr } = await tenant.run("spawn", "write made", "--worktree", "--cwd", sub, "--label", "w", "--wait");
    assert.match(stderr, /A made.*Its branch is claw-acp.w-.*is kept at .*uncommitted changes/s);
    const { cwd, branch } = await tenant.reaches("w");
    assert.deepEqual([cwd.endsWith("sub"), ...[cwd, sub].map((each) => existsSync(join(each, "made")))], [
      true,
      true,
      false,
    ]);

    await tenant.ok("spawn", "--resume", "w");
    assert.equal(await tenant.ok("prompt", "w", `read kept; read ${sub}/kept`, "--wait"), "allowed\n\nrefused\n");
    git(cwd, "add", ".");
    git(cwd, "commit", "-qm", "second");
    assert.partialDeepStrictEqual(await tenant.json("close", "w"), { branch, keptWorktree: null });
    assert.deepEqual([existsSync(cwd), git(project, "show", `${branch}:sub/made`)], [false, "written\n"]);

    await tenant.ok("spawn", "write again", "--resume", "w", "--wait");
    assert.deepEqual(["made", "again"].map((name) => existsSync(join(cwd, name))), [true, true]);
  });

  await t.step("a stop keeps the run's diff, which undo takes back once nothing is in the way", async () => {
    const waiting = tenant.start([
      "spawn",
      "write sub/kept; say ready; hang",
      "--mode=persistent",
      "--label=u",
      "--wait",
    ]);
    await waiting.shows("ready");
    await tenant.fails(1, /a run is under way/, "undo", "u");
    server.kill("SIGTERM");
    await server.finish();
    await serve();
    assert.match(await tenant.ok("diff", "u"), /-kept\n\+written/);
    bench.file("project/sub/kept", "mine\n");
    await tenant.fails(1, /Changed since the run: sub.kept/, "undo", "u");
    bench.file("project/sub/kept", "written\n");
    for (const _ of ["first", "repeat"]) assert.match(await tenant.ok("undo", "u", "--key", "k"), /1 file: sub.kept/);
    assert.equal(git(project, "status", "--short"), "");
    await tenant.fails(1, /taken back already/, "undo", "u");
  });

  await t.step("undo is refused where another session's work may be among the changes", async () => {
    const waiting = tenant.start(["spawn", `say ready; await ${project}/theirs`, "--label=first", "--wait"]);
    await waiting.shows("ready");
    await tenant.ok("spawn", "write theirs", "--wait");
    await waiting.finish();
    await tenant.fails(1, /another session ran in that folder/, "undo", "first");
    Deno.removeSync(join(project, "theirs"));
  });

  await t.step("an agent's own sessions are listed, without the server's, and one goes on", async () => {
    const own = (sessionId, cwd, day) => ({ sessionId, cwd, title: `On ${day}`, updatedAt: `2026-01-0${day}` });
    const ours = (await tenant.json("close", "u")).agentSessionId;
    const all = [own("old", project, 1), own("new", project, 2), own("apart", sub, 3), own(ours, project, 4)];
    bench.file("listed.json", JSON.stringify(all));
    assert.match(await tenant.ok("sessions", "--own"), /TITLE\nnew .* On 2\nold .* On 1\n$/);
    await tenant.ok("spawn", "--resume", "new", "--agent", "stub");
    assert.equal(JSON.parse(await tenant.ok("prompt", "new", "whoami", "--wait")).sessionId, "new");
    assert.equal((await tenant.json("sessions", "--own")).sessions.length, 1);
    await tenant.ok("close", "new");
    assert.equal((await tenant.json("sessions", "--own")).sessions.length, 2);
  });
});

Deno.test("agents: after SIGKILL, sessions and queues come back and no orphan stays", async () => {
  await using tenant = new Tenant();
  const server = await tenant.serve({}, { STUB_LINGERS: "1" });
  const waiting = tenant.start(["spawn", `${FAMILY}; deaf`, "--wait", "--mode=persistent", "--label=p"]);
  await waiting.shows("ready");
  const queued = ["prompt", "p", "whoami", "--key", "k"];
  await tenant.ok(...queued);
  server.kill("SIGKILL");
  assert.equal(await waiting.finish(), 3);
  await tenant.fails(3, /No server is running/, "status");
  const pids = pidsIn(waiting.stdout);
  assert.ok(pids.every(isAlive), "The crash leaves orphans.");

  await tenant.serve();
  await allEnd(pids);
  const before = JSON.parse(waiting.stdout.split("\n")[0]);
  assert.equal(JSON.parse(await tenant.ok(...queued, "--wait")).sessionId, before.sessionId);
  using db = openPlaneDatabase(tenant.state);
  assert.deepEqual(db.all("SELECT state FROM acp_runs ORDER BY seq").map(({ state }) => state), [
    "failed",
    "completed",
  ]);
});

Deno.test("agents: children are ended after SIGKILL, though their agent has gone by itself", async () => {
  await using tenant = new Tenant();
  const server = await tenant.serve();
  const pids = pidsIn(await tenant.ok("spawn", FAMILY, "--wait", "--mode=persistent"));
  const [agent, ...children] = pids;
  server.kill("SIGKILL");
  await until(() => !isAlive(agent), { intervalMs: 50 });
  assert.ok(children.every(isAlive));
  await tenant.serve();
  await allEnd(pids);
});

Deno.test("agents: children are ended when their agent dies in mid-turn", async () => {
  await using tenant = new Tenant();
  await tenant.serve();
  const waiting = tenant.start(["spawn", `${FAMILY}; deaf`, "--wait", "--mode=persistent"]);
  await waiting.shows("ready");
  const pids = pidsIn(waiting.stdout);
  using db = openPlaneDatabase(tenant.state);
  await until(() => db.get("SELECT process FROM acp_sessions").process.includes(`|${pids[2]} `), { intervalMs: 50 });
  Deno.kill(pids[0], "SIGKILL");
  assert.equal(await waiting.finish(), 1);
  await allEnd(pids);
});

Deno.test("agents: an idle agent stops after its time to live, and the next task resumes it", async () => {
  await using tenant = new Tenant();
  const stub = (env) => ({ command: STUB_AGENT, env: { DENO_DIR: denoDir, ...env } });
  const agents = { stub: stub({}), forgetful: stub({ STUB_FORGETS: "1" }), absent: { command: ["./absent"] } };
  await tenant.serve({ runtime: { ttlMinutes: 0.001 }, agents, allowedAgents: Object.keys(agents) });
  for (const [agent, resumes] of [["stub", true], ["forgetful", false]]) {
    const flags = ["--wait", "--mode=persistent", `--agent=${agent}`, `--label=${agent}`];
    const first = JSON.parse(await tenant.ok("spawn", "whoami", ...flags));
    await until(() => !isAlive(first.pid), { intervalMs: 50 });
    const { stdout, stderr } = await tenant.run("prompt", agent, "whoami", "--wait");
    assert.deepEqual([JSON.parse(stdout).sessionId === first.sessionId, /afresh/.test(stderr)], [resumes, !resumes]);
  }
  await tenant.fails(1, /Cannot start .*absent/, "spawn", "say x", "--agent", "absent", "--wait");
});

Deno.test("agents: the next run says once that its agent has forgotten the session", async () => {
  await using tenant = new Tenant();
  await tenant.serve({ agents: { stub: { command: STUB_AGENT, env: { DENO_DIR: denoDir, STUB_FORGETS: "1" } } } });
  const saysSo = async (session) => /afresh/.test((await tenant.run("prompt", session, "say x", "--wait")).stderr);

  await tenant.fails(1, /gone away/, "spawn", "die", "--mode=persistent", "--label=failed", "--wait");
  assert.deepEqual([await saysSo("failed"), await saysSo("failed")], [true, false]);

  await tenant.ok("close", "failed");
  await tenant.ok("spawn", "--resume=failed", "--label=resumed");
  await tenant.reaches("resumed", ({ state }) => state === "idle");
  assert.deepEqual([await saysSo("resumed"), await saysSo("resumed")], [true, false]);
});

const PERMISSIONS = [
  [{ permissionMode: "approve-all" }, 0, /^allowed\s+allowed\n$/],
  [{ nonInteractivePermissions: "fail" }, 1, /^allowed(\s+refused)?\n$/],
];
for (const [acp, status, answer] of PERMISSIONS) {
  Deno.test(`agents: a read and an edit under ${Object.entries(acp)}`, async () => {
    await using tenant = new Tenant();
    await tenant.serve(acp);
    const { code, stdout, stderr } = await tenant.run("spawn", "read a; edit a", "--wait");
    assert.match(stdout, answer);
    assert.deepEqual([code, /needed permission.*Edit a/.test(stderr)], [status, status === 1]);
  });
}

Deno.test("agents: deny-all refuses an agent that cannot be made to ask", async () => {
  await using tenant = new Tenant();
  const server = await tenant.serve({ permissionMode: "deny-all" });
  const refusal = /stub cannot be made to ask, so it does not run under "deny-all"/;
  assert.match(server.stderr, refusal);
  await tenant.fails(2, refusal, "spawn", "edit a", "--wait");
});

for (const release of OPENCODES) {
  Deno.test(`agents: the real opencode ${release.version}, whose project allows all but two things`, async (t) => {
    await using model = new ScriptedModel();
    await using tenant = new Tenant();
    const { bench } = tenant;
    const permission = { "*": "allow", bash: { "*": "allow", "rm *": "deny" }, read: { "*secret": "deny" } };
    bench.file("project/opencode.json", JSON.stringify({ permission, agent: { build: { permission } } }));
    const [plain, secret] = ["plain", "secret"].map((name) => bench.file(`project/${name}`, `The ${name} words`));
    const agents = { opencode: await opencode(release, bench.folder("opencode"), model.baseUrl) };
    const sh = (command) => ({ tools: [{ name: release.shell, args: { command, description: "Run it" } }] });
    const read = (path) => ({ tools: [{ name: "read", args: { [release.pathField]: path } }] });
    const task = async (...steps) => (await tenant.run("prompt", "s", script(...steps), "--wait")).stderr;
    const serve = (permissionMode) =>
      tenant.serve({ agents, allowedAgents: ["opencode"], defaultAgent: "opencode", permissionMode });
    const isMade = () => existsSync(join(bench.project, "made"));

    for (const permissionMode of ["deny-all", "approve-reads"]) {
      await t.step(`${permissionMode} lets it read, and no more than the project does`, async () => {
        const server = await serve(permissionMode);
        await tenant.ok("spawn", "--label", "s");
        model.requests.length = 0;
        await task(read(plain), read(secret));
        const seen = JSON.stringify(model.requests);
        assert.deepEqual([seen.includes("The plain words"), seen.includes("The secret words")], [true, false]);
        assert.equal(
          /no one can be asked.*touch made/.test(await task(sh("touch made"))),
          permissionMode !== "deny-all",
        );
        assert.doesNotMatch(await task(sh("rm plain")), /no one can be asked/);
        await tenant.fails(1, /slash command was denied/, "prompt", "s", "/review !`touch made`", "--wait");
        assert.deepEqual([isMade(), existsSync(plain)], [false, true]);
        await tenant.ok("close", "s");
        server.kill("SIGTERM");
        await server.finish();
      });
    }

    await t.step("approve-all lets the same command run", async () => {
      await serve("approve-all");
      await tenant.ok("spawn", script(sh("touch made")), "--wait");
      assert.ok(isMade());
    });
  });
}
