import assert from "node:assert/strict";
import { McpServers } from "../../../../src/bridge/lending/mcp_servers.ts";
import { isAlive } from "../../../support/invocation.ts";
import { startHttpMcpServer } from "../../../support/mcp_http_server.ts";
import { stdioMcpServer } from "../../../support/mcp_stdio_server.ts";
import { freePort, until, Workbench } from "../../../../harness/mod.ts";
import { needs, scriptCommand, STAY } from "../../../support/system.ts";

function start(entries, startDeadlineMs = undefined) {
  const notices = [];
  const options = { cwd: Deno.cwd(), environment: Deno.env.toObject() };
  const servers = new McpServers(entries, { ...options, warn: (text) => notices.push(text), startDeadlineMs });
  return {
    notices,
    names: async () => (await servers.definition())?.description.split("\n").slice(1) ?? [],
    call: async (server, tool, { signal = new AbortController().signal, onlyReads = false } = {}) =>
      (await servers.call({ server, tool }, { signal, onlyReads })).content[0].text,
    [Symbol.asyncDispose]: () => servers.close(),
  };
}

const server = (name, [command, ...args]) => ({ name, command, args, env: [] });

Deno.test("a server that prints junk between its replies works, and ends with its session", async () => {
  let pid;
  {
    await using mcp = start([stdioMcpServer("noisy", "Starting…", '{"level":30,"msg":"a log line"}', "42", "", "{")]);
    assert.deepEqual(await mcp.names(), ['- "noisy": pid, hang, die']);
    pid = Number(await mcp.call("noisy", "pid"));
    assert.deepEqual([isAlive(pid), mcp.notices], [true, []]);
  }
  assert.equal(isAlive(pid), false);
});

Deno.test(
  "a server that hangs at its start costs one notice, and is ended though it ignores SIGTERM",
  needs("POSIX processes"),
  async () => {
    await using bench = new Workbench();
    const pidFile = bench.file("pid", "");
    await using mcp = start([server("mute", ["sh", "-c", 'trap "" TERM; echo $$ > "$0"; sleep 600', pidFile])], 500);
    assert.deepEqual(await mcp.names(), []);
    const pid = await until(() => Number(Deno.readTextFileSync(pidFile)));
    await until(() => !isAlive(pid));
    assert.deepEqual(mcp.notices, ['The MCP server "mute" is not in use. It did not answer in 0.5 s.']);
  },
);

Deno.test("a call that hangs ends with its cancel, and a server that dies costs one notice", async () => {
  await using mcp = start([stdioMcpServer("a"), stdioMcpServer("b")]);
  await mcp.names();
  await assert.rejects(mcp.call("a", "hang", { signal: AbortSignal.timeout(50) }));
  await assert.rejects(mcp.call("a", "die"), /exited with status 1/);
  assert.deepEqual(await mcp.names(), ['- "b": pid, hang, die']);
  assert.deepEqual(mcp.notices, ['The MCP server "a" is not in use. It exited with status 1.']);
});

Deno.test("each server that cannot start gets one notice with its cause, and without its secrets", async () => {
  await using web = startHttpMcpServer("right", []);
  const headers = [{ name: "Authorization", value: "Bearer hunter2" }];
  const cases = [
    [{ name: "absent", command: "no-such-server", args: [], env: [] }, /Cannot start no-such-server/],
    [{
      ...server(
        "fails",
        scriptCommand('console.error(`Bad key ${Deno.env.get("KEY")}\\n  at main\\nBye`); Deno.exit(3);'),
      ),
      env: [{ name: "KEY", value: "hunter2" }],
    }, /status 3: Bad key \*\*\* Bye\.$/],
    [server("floods", scriptCommand(`process.stdout.write("x".repeat(11 * 2 ** 20)); ${STAY}`)), /over 10 MiB/],
    [{ type: "http", name: "refuses", url: `http://127.0.0.1:${web.addr.port}`, headers }, /Who\?/],
    [{ type: "http", name: "shut", url: `http://127.0.0.1:${freePort()}/?key=hunter2`, headers }, /refused/i],
    [{ type: "sse", name: "garbled", url: "not a url", headers }, /Invalid URL/],
  ];
  await using mcp = start(cases.map(([entry]) => entry));
  assert.deepEqual(await mcp.names(), []);
  for (const [{ name }, cause] of cases) assert.match(mcp.notices.find((text) => text.includes(`"${name}"`)), cause);
  assert.equal(mcp.notices.length, cases.length);
  assert.doesNotMatch(mcp.notices.join(), /hunter2/);
});

Deno.test("over HTTP each message has a limit, and a stream of them has none", async () => {
  const padded = (reply, mib) =>
    JSON.stringify({ ...reply, result: { ...reply.result, pad: "x".repeat(mib * 2 ** 20) } });
  const events = (text) => new Response(text, { headers: { "content-type": "text/event-stream" } });
  const answers = {
    many: (reply) => events(`: ${"x".repeat(2 ** 20)}\r\n\r\n`.repeat(12) + `data: ${padded(reply, 1)}\n\n`),
    event: (reply) => events(`data: ${padded(reply, 11)}\n\n`),
    json: (reply) => new Response(padded(reply, 11), { headers: { "content-type": "application/json" } }),
  };
  const tools = Object.keys(answers);
  await using web = startHttpMcpServer("key", tools, (reply, tool) => answers[tool]?.(reply) ?? Response.json(reply));
  const [url, headers] = [`http://127.0.0.1:${web.addr.port}`, [{ name: "Authorization", value: "key" }]];
  await using mcp = start(tools.map((name) => ({ type: "http", name, url, headers })));
  assert.equal(await mcp.call("many", "many"), "called many");
  for (const name of ["event", "json"]) {
    await assert.rejects(mcp.call(name, name), /a message of over 10 MiB/);
    assert.equal(mcp.notices.pop(), `The MCP server "${name}" is not in use. It sent a message of over 10 MiB.`);
  }
});

Deno.test("a wrong name gets the right ones, and read-only access calls no tool that may change something", async () => {
  await using mcp = start([stdioMcpServer("a")]);
  await assert.rejects(mcp.call("b", "pid"), /no server "b"\. Use one of: a\./);
  await assert.rejects(mcp.call("a", "id"), /no tool "id"\. Use one of: pid, hang, die\./);
  await assert.rejects(mcp.call("a", "pid", { onlyReads: true }), /read-only/);
});
