/** `agents init`, with a recorded gateway and a stand-in for systemctl. */
import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import JSON5 from "json5";
import { userCacheFolder } from "../../harness/install/cache.ts";
import { freePort, LATEST_GATEWAY, Workbench } from "../../harness/mod.ts";
import { PseudoTerminal } from "../../harness/pseudo_terminal.ts";
import { EXECUTABLE } from "../../scripts/project.ts";
import { PAIR, PROTOCOL, STATUS } from "../../src/plugin/protocol.ts";
import { serveRecording } from "../support/recording_server.ts";

const TOKEN = "the-gateway's-own-token";

function scene() {
  const stack = new AsyncDisposableStack();
  const { url, overrides } = stack.use(serveRecording(LATEST_GATEWAY, TOKEN));
  const bench = stack.use(new Workbench());
  const runs = (build) => {
    const hooks = { prompt: true, longCalls: true };
    overrides[STATUS] = () => ({ protocol: PROTOCOL, version: "0", build, hooks });
    return {};
  };
  const waits = [];
  overrides["config.get"] = () => ({ hash: "h", config: {} });
  overrides["config.patch"] = () => ({});
  overrides["plugins.install"] = ({ path }) => runs(readdirSync(path).join().match(/plugin-(\w+)\.js/)[1]);
  overrides[PAIR] = (wait) => (waits.push(wait), { sender: "telegram:7" });

  const program = (name, text = "") => Deno.chmodSync(bench.file(`bin/${name}`, `#!/bin/sh\n${text}\n`), 0o755);
  program("systemctl", 'echo "$*" >> "$HOME/systemctl.log"');
  program("kimi");
  program("qwen");
  const env = {
    PATH: `${bench.folder("bin")}:/usr/bin:/bin`,
    OPENCLAW_GATEWAY_URL: url,
    OPENCLAW_GATEWAY_TOKEN: TOKEN,
    AN_API_KEY: "an-agent's-key",
  };
  const path = join(bench.home, ".config/claw-acp/agents.json5");
  return {
    ...{ bench, overrides, runs, waits, path, url, program },
    written: () => JSON5.parse(Deno.readTextFileSync(path)).acp,
    init: (...args) => bench.run(["agents", "init", ...args], { env }),
    inTerminal: () =>
      stack.use(
        new PseudoTerminal([EXECUTABLE, "agents", "init"], {
          cwd: bench.project,
          env: { ...env, HOME: bench.home, XDG_CACHE_HOME: userCacheFolder() },
        }),
      ),
    [Symbol.asyncDispose]: () => stack.disposeAsync(),
  };
}

Deno.test("agents init asks again after a slip, and then serves; a second one only says so", async () => {
  await using s = scene();
  const other = s.bench.folder("home/other");
  const terminal = s.inTerminal();
  for (
    const [question, answer] of [
      ["The default agent", "codex"],
      ["Name one of kimi, qwen", "qwen"],
      ["A folder in which", "missing"],
      ["is not a folder", ""],
      ["Another folder", "~/other\r"],
      ["as a service", "n"],
    ]
  ) {
    await terminal.shows(question);
    await terminal.type(`${answer}\r`);
  }
  await terminal.shows("Serving agents");
  assert.deepEqual(s.written(), {
    defaultAgent: "qwen",
    allowedAgents: ["qwen", "kimi"],
    workspaceRoots: [s.bench.project, other],
    allowSenders: ["telegram:7"],
  });
  assert.ok(terminal.text.includes(`/agent pair ${s.waits[0].code}`));
  assert.match(s.waits[0].standsFor, /^\/agent spawn /);

  const again = s.inTerminal();
  assert.equal((await again.ended).status, 0);
  assert.match(again.text, /Keeping [^]*there already[^]*The server is running\.$/);
  assert.equal(s.waits.length, 1);
  await terminal.type("\x03");
  assert.deepEqual(await terminal.ended, { status: 0, isRestored: true });
});

Deno.test("Ctrl-C at a question of agents init leaves nothing written", async () => {
  await using s = scene();
  const terminal = s.inTerminal();
  await terminal.shows("The default agent");
  await terminal.type("\x03");
  assert.equal((await terminal.ended).status, 130);
  assert.ok(!existsSync(s.path));
});

Deno.test("after Ctrl-C in the wait for the code, agents init goes on from there with a new one", async () => {
  await using s = scene();
  await s.init("--folder", s.bench.project);
  s.overrides[PAIR] = () => ({});
  const codes = new Set();
  for (const _ of ["first", "second"]) {
    const terminal = s.inTerminal();
    await terminal.shows("as a service");
    await terminal.type("y\r");
    await terminal.shows("Waiting");
    codes.add(terminal.text.match(/pair (\w{10})$/m)[1]);
    await terminal.type("\x03");
    assert.equal((await terminal.ended).status, 130);
  }
  assert.deepEqual([codes.size, s.written().allowSenders], [2, []]);
  assert.ok(!existsSync(join(s.bench.home, "systemctl.log")));
});

Deno.test("without a terminal, agents init does what its flags say, and puts no secret in a service", async () => {
  await using s = scene();
  const refused = await s.init();
  assert.deepEqual([refused.code, existsSync(s.path)], [2, false]);
  assert.match(refused.stderr, /Give --folder/);
  assert.match((await s.init("--folder", s.bench.project, "--token", TOKEN)).stderr, /no secret .* --token-file/);

  const plain = await s.init("--folder", s.bench.project);
  assert.deepEqual([plain.code, s.waits], [0, []]);
  assert.match(plain.stderr, /Start it with:\s+\S+ agents serve --configure-gateway/);

  assert.equal((await s.init("--pair", "--service")).code, 0);
  assert.deepEqual(s.written().allowSenders, ["telegram:7"]);
  const unitPath = join(s.bench.home, ".config/systemd/user/claw-acp-agents.service");
  const unit = Deno.readTextFileSync(unitPath);
  assert.ok(unit.includes(`"--url" "${s.url}`) && !unit.includes(TOKEN) && !unit.includes("AN_API_KEY"), unit);
  const told = Deno.readTextFileSync(join(s.bench.home, "systemctl.log"));
  assert.equal(told, "--user daemon-reload\n--user enable --now claw-acp-agents\n");

  Deno.writeTextFileSync(unitPath, "edited");
  s.program("systemctl", "echo No bus >&2; exit 1");
  const failed = await s.init("--pair", "--service");
  assert.deepEqual([failed.code, Deno.readTextFileSync(unitPath)], [1, "edited"]);
  assert.match(failed.stderr, /daemon-reload" failed: No bus\./);
});

Deno.test("agents init leaves a configuration that it cannot edit, and says what to add", async () => {
  await using s = scene();
  const text = '{ acp: { allowedAgents: ["kimi"], workspaceRoots: ["."] } } // Mine.';
  const path = s.bench.file("mine.json5", text);
  const { code, stderr } = await s.init("--config", path, "--pair", "--agent", "qwen");
  assert.deepEqual([code, Deno.readTextFileSync(path)], [1, text]);
  assert.match(stderr, /Add "telegram:7" to its acp.allowSenders/);
});

Deno.test("agents init says how a gateway elsewhere gets the plugin, and goes on once it has one", async () => {
  await using s = scene();
  const away = await s.init("--folder", s.bench.project, "--url", `ws://127.0.0.1:${freePort()}`);
  assert.deepEqual([away.code, existsSync(s.path)], [3, true]);

  s.overrides["plugins.install"] = () => {
    throw new Error("Local plugin artifacts require a connection from the Gateway host.");
  };
  const lacking = await s.init("--pair");
  assert.deepEqual([lacking.code, s.waits], [2, []]);
  assert.match(lacking.stderr, /plugin script \| ssh HOST sh"\. Then run this again\./);
  assert.deepEqual(readdirSync(join(s.bench.home, ".local/state/claw-acp")).filter((name) => /^plugin/.test(name)), []);

  s.runs("another");
  assert.equal((await s.init("--pair")).code, 0);
  assert.deepEqual(s.written().allowSenders, ["telegram:7"]);
});
