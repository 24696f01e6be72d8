import assert from "node:assert/strict";
import { join } from "node:path";
import { freePort, installNpmPackage, until } from "../../../../harness/mod.ts";
import { Subprocess } from "../../../../harness/subprocess.ts";
import { isAlive } from "../../../support/invocation.ts";
import { startHttpMcpServer } from "../../../support/mcp_http_server.ts";
import { type LocalScene, tool } from "./scene.ts";

const LISTEN_ON_LOOPBACK = import.meta.resolve("../../../support/listen_on_loopback.mjs");
const call = (server, name?, args?) => tool("mcp", { server, tool: name, arguments: args });

export async function mcpSteps(t: Deno.TestContext, scene: LocalScene): Promise<void> {
  const { gateway, bench } = scene;
  const [node] = gateway.openclaw;

  await t.step("MCP servers over stdio, SSE and HTTP are called, and a broken one costs a notice", async () => {
    const { root } = await installNpmPackage("@modelcontextprotocol/server-everything", "2026.8.31", node);
    const [entry, port] = [join(root, "dist", "index.js"), freePort()];
    const sse = new Subprocess(
      [node, "--import", LISTEN_ON_LOOPBACK, entry, "sse"],
      { env: { PORT: `${port}` } },
      () => {},
    );
    await using cleanup = new AsyncDisposableStack();
    cleanup.defer(() => (sse.kill("SIGKILL"), sse.exited));
    const http = cleanup.use(
      startHttpMcpServer("Bearer web-secret", ["odd.name", ...Array.from({ length: 130 }, (_, n) => `t${n}`)]),
    );
    await until(() => sse.stderr.includes(`Listening at 127.0.0.1:${port}`));
    const pidFile = join(bench.root, "server.pid");
    const { editor, id, use, notices } = await scene.window(bench.project, {
      args: ["--mcp"],
      env: { OPENCLAW_GATEWAY_TOKEN: gateway.token, KEPT: "kept-value" },
      params: {
        mcpServers: [
          {
            name: "all",
            command: "sh",
            args: ["-c", 'sleep 600 >/dev/null & echo $! > "$0"; exec "$@"', pidFile, node, entry],
            env: [],
          },
          { name: "broken", command: "/bin/false", args: [], env: [] },
          { type: "sse", name: "old", url: `http://127.0.0.1:${port}/sse`, headers: [] },
          {
            type: "http",
            name: "web",
            url: `http://127.0.0.1:${http.addr.port}/mcp`,
            headers: [{ name: "Authorization", value: "Bearer web-secret" }],
          },
        ],
      },
    });
    const results = await use(
      call("all"),
      call("all", "echo", { message: "one" }),
      call("old", "echo", { message: "two" }),
      call("web", "odd.name"),
      call("all", "get-env"),
      { name: "exec", args: { command: "echo on-the-gateway" } },
    );
    assert.match(
      results.join(),
      /"name":"echo".*"message"[^]*Echo: one[^]*Echo: two[^]*called odd\.name[^]*kept-value[^]*on-the-gateway/,
    );
    assert.doesNotMatch(results.join(), /OPENCLAW_GATEWAY_TOKEN/);
    assert.match(notices().join("\n"), /^The MCP server "broken" is not in use.*$/);
    await editor.request("session/close", { sessionId: id });
    await until(() => !isAlive(Number(Deno.readTextFileSync(pidFile))));
    await editor.close();
  });
}
