import assert from "node:assert/strict";
import { EXECUTABLE } from "../../scripts/project.ts";
import { userCacheFolder } from "../../harness/install/cache.ts";
import { Invocation, isAlive } from "../support/invocation.ts";
import { freePort, LATEST_GATEWAY, until, Workbench } from "../../harness/mod.ts";
import { serveRecording } from "../support/recording_server.ts";
import { run } from "../../harness/run.ts";
import { STUB_AGENT } from "../support/stub_agent.ts";

function clientOfStub(bench) {
  const [server, ...args] = STUB_AGENT;
  const cache = Deno.env.get("DENO_DIR") ?? `${userCacheFolder()}/deno`;
  return new Invocation(bench, [
    "acp",
    "client",
    "--server",
    "env",
    "--server-args",
    `DENO_DIR=${cache}`,
    server,
    ...args,
  ]);
}

Deno.test("client drives any agent: text, approvals, a form and a failure", async () => {
  await using bench = new Workbench();
  await using client = clientOfStub(bench);
  const typed = [
    "say hiESC[2J",
    "read a.txt",
    "read /etc/passwd",
    "",
    "edit a.txt",
    "y",
    "pick",
    "2",
    "fail boom",
    "exit",
    "say no",
  ];
  assert.equal(await client.finish(typed.join("\r\n")), 0);
  assert.equal(client.stdout, 'hi\nallowed\nrefused\nallowed\n{"action":"accept","content":{"colour":"blue"}}\n');
  assert.match(client.stderr, /Allow\? Edit a\.txt\n {2}@@ a\.txt\n {2}-a\n {2}\+b\n1\) Yes {2}2\) No/);
  assert.match(client.stderr, /boom/);
});

Deno.test("Ctrl-C cancels the client's turn, and its exit ends the agent's whole tree", async () => {
  await using bench = new Workbench();
  await using client = clientOfStub(bench);
  await client.type("child; say waiting; hang\n");
  await client.shows("waiting");
  const child = Number(client.stdout.match(/child (\d+)/)[1]);
  client.kill("SIGINT");
  await client.shows("Cancelled.");
  assert.ok(isAlive(child));
  assert.equal(await client.finish("say still here\n"), 0);
  assert.match(client.stdout, /still here/);
  await until(() => !isAlive(child));
});

Deno.test("client says so when its agent dies or cannot start", async () => {
  await using bench = new Workbench();
  await using client = clientOfStub(bench);
  await client.type("die\n");
  assert.equal(await client.status, 1);
  assert.match(client.stderr, /The agent has ended/);
  const { code, stderr } = await bench.run(["client", "--server", "no-such-agent"]);
  assert.deepEqual([code, /Cannot start no-such-agent/.test(stderr)], [1, true]);
});

Deno.test("client refuses a flag of the bridge that another agent would never see", async () => {
  await using bench = new Workbench();
  const { code, stderr } = await bench.run(["client", "--server", "true", "--url", `ws://127.0.0.1:${freePort()}`]);
  assert.deepEqual([code, /--url is for the built-in bridge/.test(stderr)], [2, true]);
});

Deno.test("run ends quietly when its reader has gone, and says so when the disk is full", async () => {
  await using gateway = serveRecording(LATEST_GATEWAY);
  await using bench = new Workbench();
  const env = { HOME: bench.home, XDG_CACHE_HOME: userCacheFolder() };
  const redirected = (to) =>
    run(["bash", "-o", "pipefail", "-c", `"$@" ${to}`, "-", EXECUTABLE, "run", "--url", gateway.url, "Hi"], { env });
  assert.deepEqual(await redirected("| true"), { code: 130, stdout: "", stderr: "" });
  if (Deno.build.os !== "linux") return;
  const { code, stderr } = await redirected("> /dev/full");
  assert.equal(code, 1);
  assert.match(stderr, /^claw-acp: Cannot write to stdout: No space left.*\n$/);
});

Deno.test("run --file - attaches stdin to the prompt that is given", async () => {
  await using gateway = serveRecording(LATEST_GATEWAY);
  await using bench = new Workbench();
  const args = ["run", "--url", gateway.url, "--file", "-"];
  assert.equal(await new Invocation(bench, [...args, "Review this"]).finish("+piped\n"), 0);
  assert.match(gateway.prompts[0], /Review this[^]*stdin[^]*\+piped\n/);
  assert.equal((await bench.run(args)).code, 2);
});
