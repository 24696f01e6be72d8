import assert from "node:assert/strict";
import { join } from "node:path";
import { isAlive } from "../../support/invocation.ts";
import { startHttpMcpServer } from "../../support/mcp_http_server.ts";
import {
  choose,
  freePort,
  type Gateway,
  installNpmPackage,
  messageText,
  script,
  until,
  Workbench,
} from "../../../harness/mod.ts";
import { callAsOwner } from "../../support/owner.ts";
import { Subprocess } from "../../../harness/subprocess.ts";

const LISTEN_ON_LOOPBACK = import.meta.resolve("../../support/listen_on_loopback.mjs");
const CAPABILITIES = { fs: { readTextFile: true, writeTextFile: true }, terminal: true, session: { notices: {} } };
const call = (id, args = {}) => ({ name: "tool_call", args: { id, args } });
const exec = (command) => ({ name: "exec", args: { command } });
const read = call("editor_read_file", { path: "a.txt" });

export async function editorToolsSuite(t: Deno.TestContext, gateway: Gateway): Promise<void> {
  await using bench = new Workbench(gateway);
  const [node] = gateway.openclaw;

  /** A window whose buffer and terminal give away `name`. */
  async function open(name, { cwd = bench.project, thread, mcpServers = [], handlers = {}, ...options } = {}) {
    const editor = bench.editor({ args: ["--editor-tools"], ...options });
    Object.assign(editor.handlers, {
      "fs/read_text_file": () => ({ content: `buffer-${name}\n` }),
      "fs/write_text_file": () => ({}),
      "terminal/create": () => ({ terminalId: "t" }),
      "terminal/wait_for_exit": () => ({ exitCode: 3 }),
      "terminal/output": () => ({ output: `terminal-${name}`, truncated: false }),
      "terminal/kill": () => ({}),
      "terminal/release": () => ({}),
    }, handlers);
    await editor.initialize(CAPABILITIES);
    if (thread) await editor.request("session/load", { sessionId: thread, cwd, mcpServers });
    const id = thread ?? await editor.newSession(cwd, { mcpServers });
    /** One turn that calls `tools` in order. Gives what the model then read. */
    async function use(...tools) {
      const marker = script(...tools.map((tool) => ({ tools: [tool] })));
      await editor.prompt(id, marker);
      const { messages } = gateway.modelRequests.findLast((request) => JSON.stringify(request).includes(marker));
      return messages.filter(({ role }) => role === "tool").slice(-tools.length).map(messageText).join("\n");
    }
    const notices = () => editor.updates(id, "notice").map(({ title }) => title);
    return { editor, id, use, notices };
  }

  await t.step("a project that the gateway lacks is read, written and run in, through the editor", async () => {
    const cwd = join(bench.root, "only-on-the-laptop");
    const { editor, id, use } = await open("A", { cwd });
    const results = await use(read, call("editor_write_file", { path: "a.txt", content: "new\n" }), exec("make"));
    assert.match(results, /buffer-A[^]*Wrote[^]*terminal-A[^]*code 3/);
    assert.match(
      JSON.stringify(gateway.modelRequests.at(-1)),
      /Work on it with editor_read_file, editor_write_file, exec/,
    );
    const diff = { type: "diff", path: join(cwd, "a.txt"), oldText: "buffer-A\n", newText: "new\n" };
    const asked = editor.received("session/request_permission");
    assert.deepEqual([asked.length, asked[0].toolCall.content], [2, [diff]]);
    assert.equal(editor.received("terminal/create")[0].cwd, cwd);
    await editor.close();

    const again = await open("A", { cwd, thread: id, args: [], home: "elsewhere" });
    assert.match(again.editor.text(id, "user_message_chunk"), /^\[script/);
    assert.deepEqual(again.editor.updates(id, "tool_call").map(({ title }) => title), [
      "Read a.txt",
      "Write a.txt",
      "make",
    ]);
    assert.deepEqual(
      again.editor.updates(id, "tool_call_update").flatMap(({ content }) => content ?? []).filter(({ type }) =>
        type === "diff"
      ),
      [diff],
    );
    await again.editor.close();
  });

  await t.step("another client is refused during our turn, and a killed bridge's binding is cleared", async () => {
    const [own, stranger] = [await open("A"), await open("S", { args: [], home: "elsewhere" })];
    own.editor.handlers["session/request_permission"] = () => new Promise(() => {});
    own.use(exec("true")).catch(() => {});
    await until(() => own.editor.received("session/request_permission").length);
    assert.match(await stranger.use(read), /serves only the turns/);
    assert.deepEqual(own.editor.received("fs/read_text_file"), []);
    await own.editor.kill();
    const heir = await open("H", { args: [], thread: own.id });
    await heir.editor.prompt(own.id, "/stop");
    assert.equal(await heir.use(exec("echo on-the-gateway")), "on-the-gateway");
    await Promise.all([heir.editor.close(), stranger.editor.close()]);
  });

  await t.step("a command in a second window leaves a live binding, and quitting in mid-turn clears it", async () => {
    // Every window on the thread is asked, and an answer from any would end the run.
    const handlers = { "session/request_permission": () => new Promise(() => {}) };
    const own = await open("A", { handlers });
    own.use(exec("true")).catch(() => {});
    await until(() => own.editor.received("session/request_permission").length);
    const key = `agent:main:acp-bridge:${own.id}`;
    const boundNode = async () => (await callAsOwner(gateway, bench, "sessions.describe", { key })).session.execNode;
    const bound = await boundNode();
    for (const args of [[], ["--editor-tools"]]) {
      const second = await open("B", { args, thread: own.id, handlers });
      await second.editor.prompt(own.id, "/status");
      await second.editor.close();
    }
    assert.ok(bound);
    assert.equal(await boundNode(), bound);
    await own.editor.close();
    assert.equal(await boundNode(), undefined);
  });

  await t.step("a cancel, and a line cut during a call, each kill and release the terminal", async () => {
    const line = await bench.line();
    const { editor, id, use } = await open("A", { url: line.url });
    editor.handlers["terminal/wait_for_exit"] = () => new Promise(() => {});
    for (const [count, interrupt] of [[1, () => editor.cancel(id)], [2, () => line.cut()]]) {
      const turn = editor.prompt(id, script({ tools: [exec("sleep 99")] }, { text: "Went on." }));
      await until(() => editor.received("terminal/wait_for_exit").length === count);
      interrupt();
      await until(() => editor.received("terminal/release").length === count);
      line.restore();
      assert.equal((await turn).stopReason, count === 1 ? "cancelled" : "end_turn");
      assert.equal(editor.received("terminal/kill").length, count);
    }
    editor.handlers["session/request_permission"] = choose("reject_once");
    assert.match(await use(read, exec("true")), /buffer-A[^]*denied/i);
    assert.equal(editor.received("terminal/create").length, 2);
    await editor.close();
  });

  await t.step("without the admin scope, a notice gives the owner's commands, and the next prompt works", async () => {
    const args = ["--editor-tools", "--scopes", "operator.read,operator.write,operator.approvals"];
    const { editor, use, notices } = await open("N", { args, home: "narrow" });
    assert.doesNotMatch(await use(read), /buffer-N/);
    const { stdout } = await gateway.cli(...notices().join().match(/"openclaw (nodes describe .*?)"/)[1].split(" "));
    await gateway.cli(...stdout.match(/openclaw (nodes approve [\w-]+)/)[1].split(" "));
    assert.match(await use(read), /buffer-N/);
    await editor.close();
  });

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
    const { editor, id, use, notices } = await open("M", {
      args: ["--mcp"],
      env: { OPENCLAW_GATEWAY_TOKEN: gateway.token, KEPT: "kept-value" },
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
    });
    const results = await use(
      call("all_echo", { message: "one" }),
      call("old_echo", { message: "two" }),
      call("web_odd_name"),
      call("all_get-env"),
    );
    assert.match(results, /Echo: one[^]*Echo: two[^]*called odd\.name[^]*kept-value/);
    assert.doesNotMatch(results, /OPENCLAW_GATEWAY_TOKEN/);
    assert.deepEqual(notices().map((text) => text.match(/"broken"|not offered.*t129/)?.[0].slice(0, 11)), [
      '"broken"',
      "not offered",
    ]);
    await editor.request("session/close", { sessionId: id });
    await until(() => !isAlive(Number(Deno.readTextFileSync(pidFile))));
    await editor.close();
  });
}
