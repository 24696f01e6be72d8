/** `--local`, `--editor-tools` and `--mcp` in the built executable, where a recorded gateway will do. */
import assert from "node:assert/strict";
import { isAlive } from "../support/invocation.ts";
import { LATEST_GATEWAY, OLDEST_GATEWAY, rpcFailure, until, Workbench } from "../../harness/mod.ts";
import { serveRecording } from "../support/recording_server.ts";

/** A server that never answers and ignores both SIGTERM and the end of its input. */
function stubbornServer(bench) {
  const pidFile = bench.file("server.pid", "");
  const args = ["-c", 'trap "" TERM; sleep 600 & echo $! > "$0"; wait', pidFile];
  return { entry: { name: "mute", command: "sh", args, env: [] }, pid: () => Number(Deno.readTextFileSync(pidFile)) };
}

for (const flag of ["--local", "--editor-tools"]) {
  Deno.test(`on gateway ${OLDEST_GATEWAY}, a prompt with ${flag} is refused, and names the release that it needs`, async () => {
    await using gateway = serveRecording(OLDEST_GATEWAY);
    await using bench = new Workbench();
    const { editor, sessionId } = await bench.session({ url: gateway.url, args: [flag] });
    assert.match((await rpcFailure(editor.prompt(sessionId, "One"))).message, /Update it to 2026\.8\.2 or later/);
  });
}

const REFUSALS = [
  [["--local", "--detach"], /--detach leaves it/],
  [["--local", "--no-local"], /do not go together/],
  [["--local", "--cwd", "absent"], /Cannot lend .*absent/],
];
for (const [flags, cause] of REFUSALS) {
  Deno.test(`run ${flags.join(" ")} is a usage error`, async () => {
    await using gateway = serveRecording(LATEST_GATEWAY);
    await using bench = new Workbench();
    const { code, stderr } = await bench.run(["run", "--url", gateway.url, ...flags, "Go"]);
    assert.match(stderr, cause);
    assert.equal(code, 2);
  });
}

Deno.test("the commands that run no turn work where --local was chosen at login", async () => {
  await using gateway = serveRecording(LATEST_GATEWAY);
  gateway.overrides["sessions.list"] = () => ({ sessions: [] });
  await using bench = new Workbench();
  assert.equal((await bench.run(["login", "--url", gateway.url, "--token", "some-token", "--local"])).code, 0);
  const [doctor, sessions, exported] = await Promise.all(
    [["doctor", "--json"], ["sessions", "--json"], ["ledger", "export", "absent"]].map((args) => bench.run(args)),
  );
  const failures = JSON.parse(doctor.stdout).checks.filter(({ ok }) => !ok);
  assert.deepEqual(failures.map(({ name }) => name), ["plugin"]);
  assert.deepEqual([sessions.code, sessions.stdout.trim()], [0, "[]"], sessions.stderr);
  assert.match(exported.stderr, /has no thread "absent"/);
});

const ENDINGS = {
  "its session": (editor, sessionId) => editor.request("session/close", { sessionId }),
  "the bridge's input": (editor) => editor.close(),
  "the bridge, on SIGTERM": (editor) => editor.kill("SIGTERM"),
};
for (const [what, end] of Object.entries(ENDINGS)) {
  Deno.test(`an MCP server's whole process tree ends with ${what}`, async () => {
    await using gateway = serveRecording(LATEST_GATEWAY);
    await using bench = new Workbench();
    const server = stubbornServer(bench);
    const params = { mcpServers: [server.entry] };
    const { editor, sessionId } = await bench.session({ url: gateway.url, args: ["--mcp"], params });
    const pid = await until(server.pid);
    await end(editor, sessionId);
    await until(() => !isAlive(pid), { timeoutMs: 10_000 });
  });
}
