/** `--editor-tools` and `--mcp` in the built executable, where a recorded gateway will do. */
import assert from "node:assert/strict";
import { isAlive } from "../support/invocation.ts";
import { LATEST_GATEWAY, OLDEST_GATEWAY, until, Workbench } from "../../harness/mod.ts";
import { serveRecording } from "../support/recording_server.ts";

/** A server that never answers and ignores both SIGTERM and the end of its input. */
function stubbornServer(bench) {
  const pidFile = bench.file("server.pid", "");
  const args = ["-c", 'trap "" TERM; sleep 600 & echo $! > "$0"; wait', pidFile];
  return { entry: { name: "mute", command: "sh", args, env: [] }, pid: () => Number(Deno.readTextFileSync(pidFile)) };
}

Deno.test(`on gateway ${OLDEST_GATEWAY} the flags give one notice, and start nothing`, async () => {
  await using gateway = serveRecording(OLDEST_GATEWAY);
  await using bench = new Workbench();
  const server = stubbornServer(bench);
  const { editor, sessionId } = await bench.session({
    url: gateway.url,
    args: ["--editor-tools", "--mcp"],
    capabilities: { fs: { readTextFile: true }, terminal: true, session: { notices: {} } },
    params: { mcpServers: [server.entry] },
  });
  for (const text of ["One", "Two"]) assert.equal((await editor.prompt(sessionId, text)).stopReason, "end_turn");
  assert.deepEqual(editor.updates(sessionId, "notice").map(({ title }) => title).filter((text) => /mcp/i.test(text)), [
    "--editor-tools and --mcp do nothing on gateway 2026.6.11. They need 2026.8 or later.",
  ]);
  assert.deepEqual([gateway.sockets(), server.pid()], [1, 0]);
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
