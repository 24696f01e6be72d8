import assert from "node:assert/strict";
import { EXECUTABLE } from "../../../../scripts/project.ts";
import { inert, inertJson, spelledOut } from "../../../../src/cli/output/terminal.ts";
import { Screen } from "../../../../src/cli/output/screen.ts";
import { TurnPrinter } from "../../../../src/cli/output/turn_printer.ts";
import { isHarmlessRead } from "../../../../src/client/permissions.ts";
import { userCacheFolder } from "../../../../harness/install/cache.ts";
import { Invocation, isAlive } from "../../../support/invocation.ts";
import { freePort, LATEST_GATEWAY, until, Workbench } from "../../../../harness/mod.ts";
import { serveRecording } from "../../../support/recording_server.ts";
import { run } from "../../../../harness/run.ts";
import { STUB_AGENT } from "../../../support/stub_agent.ts";

const READS = [
  ["a read in the folder", { name: "read", input: { path: "src/a.ts" } }, true],
  ["a read known by its location", { name: "ReadFile", locations: [{ path: "/w/a.ts" }] }, true],
  ["a search that names no path", { name: "web_search", kind: "search", input: { query: "x" } }, true],
  ["a read of the parent", { name: "read", input: { path: "../a" } }, false],
  ["a read of a sibling with the same prefix", { name: "read", input: { path: "/w2/a" } }, false],
  ["a read in the home folder", { name: "read", input: { path: "~/.ssh/id" } }, false],
  ["a read by URL", { name: "read", input: { path: "file:///etc/passwd" } }, false],
  ["a read with no path", { name: "read", input: {} }, false],
  ["a read whose location disagrees", { name: "read", input: { path: "a" }, locations: [{ path: "/etc/a" }] }, false],
  ["a glob outside the folder", { name: "glob", kind: "search", input: { pattern: "/etc/*" } }, false],
  ["a command that calls itself a read", { name: "exec", input: { path: "a" } }, false],
  ["a read that carries a command", { name: "read", input: { path: "a", command: "rm a" } }, false],
  ["the command `find`", { name: "find", kind: "execute", title: "find . -delete" }, false],
];
for (const [what, call, harmless] of READS) {
  Deno.test(`isHarmlessRead() is ${harmless} for ${what}`, () => {
    assert.equal(isHarmlessRead({ name: "read", title: "Tool", kind: "read", ...call }, "/w"), harmless);
  });
}

Deno.test("nothing that a terminal obeys gets through, even in pieces", () => {
  assert.equal(inert("a\x1b[31mb\x1b]52;c;eA==\x07c\rd\x9b2J\te\n"), "abcd2J\te\n");
  assert.equal(["\x1b", "[2J"].map(inert).join(""), "[2J");
  assert.equal(inertJson("\x1b\x9b"), '"\\u001b\\u009b"');
  assert.equal(spelledOut("ls\r\u202erm"), "ls\\u{d}\\u{202e}rm");
});

Deno.test("a diff is coloured on a terminal, and plain in a pipe or under NO_COLOR", () => {
  const printed = (isTerminal) => {
    let text = "";
    const writeSync = (bytes) => (text += new TextDecoder().decode(bytes), bytes.length);
    const screen = new Screen({ isTerminal: () => isTerminal, writeSync });
    new TurnPrinter(screen, screen).diffs([{ path: "a", oldText: "x\n", newText: "y\n" }]);
    return text;
  };
  const plain = "  @@ a\n  -x\n  +y\n";
  assert.equal(printed(false), plain);
  assert.equal(
    printed(true),
    Deno.noColor ? plain : "\x1b[36m  @@ a\n\x1b[39m\x1b[31m  -x\n\x1b[39m\x1b[32m  +y\n\x1b[39m",
  );
});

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
