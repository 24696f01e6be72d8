/** `login`, `logout` and a bridge that runs meanwhile, in the built executable against a recorded gateway. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { DeviceStore } from "../../src/gateway/link/device_store.ts";
import { Invocation } from "../support/invocation.ts";
import { serveRecording } from "../support/recording_server.ts";
import { freePort, LATEST_GATEWAY, rpcFailure, Workbench } from "../../harness/mod.ts";
import { userCacheFolder } from "../../harness/install/cache.ts";
import { PseudoTerminal } from "../../harness/pseudo_terminal.ts";
import { EXECUTABLE } from "../../scripts/project.ts";

const TOKEN = "the-right-token";
const TERMINAL = { auth: { terminal: true }, _meta: { "terminal-auth": true } };
const LEDGER = ".local/state/claw-acp";

function scene() {
  const stack = new AsyncDisposableStack();
  const gateway = stack.use(serveRecording(LATEST_GATEWAY, TOKEN));
  const bench = stack.use(new Workbench());
  const env = { OPENCLAW_GATEWAY_PORT: `${freePort()}` };
  const run = async (args, typed = "") => {
    const invocation = new Invocation(bench, args, env);
    return { status: await invocation.finish(typed), said: invocation.stdout + invocation.stderr };
  };
  const start = async (args = [], capabilities = TERMINAL, name = undefined) => {
    const editor = bench.editor({ args, env });
    return { editor, ...await editor.initialize(capabilities, name) };
  };
  const answers = async (editor) => {
    const sessionId = await editor.newSession(bench.project);
    assert.equal((await editor.prompt(sessionId, "Hello")).stopReason, "end_turn");
  };
  const refusal = (editor) => rpcFailure(editor.newSession(bench.project));
  return { gateway, bench, run, start, answers, refusal, [Symbol.asyncDispose]: () => stack.disposeAsync() };
}

Deno.test("the login is offered in the forms that a client declares, with its flags and no secret", async () => {
  await using s = scene();
  const args = ["--url", `${s.gateway.url}/?key=hunter22`, "--token", "hunter22", "--ledger-dir", "here", "--no-live"];
  const { authMethods: [first, login], agentCapabilities } = await s.start(args);
  assert.deepEqual([first.id, first.type, login.type, login.args], ["gateway", undefined, "terminal", ["--login"]]);
  const given = login._meta["terminal-auth"];
  const flags = ["--url", s.gateway.url, "--ledger-dir", join(s.bench.project, "here"), "--no-live", "--login"];
  assert.deepEqual([given.args, given.env.HOME], [flags, s.bench.home]);
  assert.deepEqual(agentCapabilities.auth, { logout: {} });
  assert.equal((await s.start([], { _meta: TERMINAL._meta })).authMethods[1].type, undefined);
  assert.equal((await s.start([], { auth: TERMINAL.auth })).authMethods[1]._meta, undefined);
  assert.deepEqual((await s.start([], {})).authMethods, [first]);
});

Deno.test("a bridge with no flags gets from nothing to an answer, and out again, in one process", async () => {
  await using s = scene();
  const { editor } = await s.start();
  const { code, message } = await s.refusal(editor);
  assert.deepEqual([code, /Log in/.test(message)], [-32000, true]);

  const { status, said } = await s.run(["--login"], `${TOKEN}\n${s.gateway.url}\nwrong-token\n${TOKEN}\n`);
  assert.equal(status, 0, said);
  assert.match(said, /not a gateway address.*needs a token.*refused the token.*Logged in/s);
  assert.ok(said.includes(`The token of ${s.gateway.url}, from gateway.auth.token`), said);
  assert.ok(!said.includes(TOKEN));
  await s.answers(editor);

  const ledger = join(s.bench.home, LEDGER);
  const secret = [...Deno.readDirSync(ledger)].find(({ name }) => name.startsWith("login."));
  assert.equal(Deno.statSync(join(ledger, secret.name)).mode & 0o777, 0o600);
  assert.ok(!Deno.readTextFileSync(join(s.bench.home, ".config/claw-acp/gateways.json")).includes(TOKEN));

  await editor.request("logout", {});
  assert.match((await s.refusal(editor)).message, /needs a token/);
  assert.equal((await s.run(["--login"], `${TOKEN}\n`)).status, 0);
  await s.answers(editor);
  assert.equal((await editor.kill("SIGTERM")).code, 0);

  assert.match((await s.run(["logout"])).said, /^Logged out of ws:/);
  assert.match((await s.refusal((await s.start()).editor)).message, /give the address/);
});

Deno.test("a login mends a flag's wrong token, says so, and leaves other entries their address", async () => {
  await using s = scene();
  const args = ["--url", s.gateway.url, "--token-file", s.bench.file("token", "wrong-token")];
  const { editor } = await s.start(args, { ...TERMINAL, session: { notices: {} } });
  assert.equal((await s.refusal(editor)).code, -32000);
  assert.match((await s.run([...args, "--login"], `${TOKEN}\n`)).said, /from --token-file \S+ is wrong/);
  await s.answers(editor);
  assert.match(editor.stderr, /refused the secret from --token-file/);
  await s.answers((await s.start(args)).editor);
  assert.match((await s.refusal((await s.start()).editor)).message, /give the address/);
});

Deno.test("a stored secret goes to its own address only, and a failed login stores nothing", async () => {
  await using s = scene();
  await using other = serveRecording(LATEST_GATEWAY, TOKEN);
  assert.equal((await s.run(["login", "--url", s.gateway.url, "--token", TOKEN])).status, 0);
  assert.match((await s.refusal((await s.start(["--url", other.url])).editor)).message, /needs a token/);
  assert.equal((await s.run(["login", "--url", other.url], "wrong-1\nwrong-2\nwrong-3\n")).status, 3);
  assert.equal((await s.run(["login", "--url", other.url])).status, 2);
  await s.answers((await s.start()).editor);
  assert.deepEqual([s.gateway.prompts.length, other.prompts.length], [1, 0]);
});

Deno.test("a login finds a plain gateway at a loopback HOST:PORT, and knows the placeholder for a token", async () => {
  await using s = scene();
  const { host } = new URL(s.gateway.url);
  const { status, said } = await s.run(["login"], `${host}\n${"__OPENCLAW_REDACTED__\n".repeat(3)}${TOKEN}\n`);
  assert.equal(status, 0, said);
  assert.match(said, /does not speak TLS.*trying ws:.*to hide a token.*auth-token --show.*Logged in to ws:/s);
  assert.doesNotMatch(said, /refused the token/);
  await s.answers((await s.start()).editor);
  await s.run(["logout"]);
  const flagged = await s.run(["login", "--url", host, "--token", "__OPENCLAW_REDACTED__"], `${TOKEN}\n`);
  assert.match(flagged.said, /--token gives __OPENCLAW_REDACTED__.*Logged in to ws:/s);
  await s.answers((await s.start()).editor);
});

Deno.test("a login does not give up TLS that was asked for, or that the gateway had before", async () => {
  await using s = scene();
  const { host } = new URL(s.gateway.url);
  const refuses = async (...args) => {
    const { status, said } = await s.run(["login", "--token", TOKEN, "--url", ...args]);
    assert.deepEqual([status, s.gateway.sockets()], [3, 0], said);
    assert.match(said, /does not speak TLS/);
  };
  await refuses(`wss://${host}`);
  await refuses(host, "--tls-fingerprint", "ab".repeat(32));
  const devices = new DeviceStore(join(s.bench.home, LEDGER, "device"), assert.fail);
  devices.remember({ gateway: `wss://${host}`, token: "device-token", scopes: [] });
  await refuses(host);
});

Deno.test("no address is stored where a worker could write it", async () => {
  await using s = scene();
  const { status, said } = await s.run(["login", "--url", s.gateway.url, "--token", TOKEN, "--ledger-dir", "~"]);
  assert.equal(status, 2);
  assert.match(said, /could not protect the stored address/);
});

Deno.test("a gateway that is down is a request to connect for Zed alone", async () => {
  await using s = scene();
  const args = ["--url", `ws://127.0.0.1:${freePort()}`];
  const { code, message } = await s.refusal((await s.start(args, TERMINAL, "zed")).editor);
  assert.equal(code, -32000);
  const remedy = 'Start it with "openclaw gateway", or check `--url`. Then choose "Connect".';
  assert.equal(message, `Cannot reach the gateway at \`${args[1]}\`: nothing answers there. ${remedy}`);
  assert.equal((await s.refusal((await s.start(args)).editor)).code, 503);
  assert.equal((await s.refusal((await s.start([], {})).editor)).code, 503);
});

Deno.test("login offers --local once, for a gateway that does not see this machine's files", async () => {
  await using s = scene();
  const args = ["login", "--url", s.gateway.url, "--token", TOKEN];
  const stored = () => Object.values(JSON.parse(Deno.readTextFileSync(storedFile)).local);
  const storedFile = join(s.bench.home, ".config/claw-acp/gateways.json");
  async function inTerminal(answer?) {
    const env = { PATH: "/usr/bin:/bin", HOME: s.bench.home, XDG_CACHE_HOME: userCacheFolder() };
    await using terminal = new PseudoTerminal([EXECUTABLE, ...args], { cwd: s.bench.project, env, columns: 200 });
    if (answer) await terminal.shows("(y/N)").then(() => terminal.type(answer));
    assert.equal((await terminal.ended).status, 0);
    return terminal.text;
  }
  const { overrides } = s.gateway;

  overrides["fs.listDir"] = () => ({ entries: [] });
  assert.doesNotMatch(await inTerminal(), /--local/);
  overrides["fs.listDir"] = () => assert.fail("no such folder");
  assert.doesNotMatch((await s.run(args, "y\n")).said, /--local/);
  assert.deepEqual(stored(), []);

  assert.match(await inTerminal("y\r"), /does not see your files.*Later starts use --local with.*plugin script/s);
  assert.doesNotMatch(await inTerminal(), /y\/N/);
  assert.deepEqual(stored(), [true]);
  await s.run([...args, "--no-local"]);
  await s.run(["--login", "--local", ...args.slice(1)]);
  assert.deepEqual(stored(), [false]);
  assert.match((await s.run([...args, "--local"])).said, /plugin install/);
  assert.deepEqual(stored(), [true]);
  await s.run(["logout"]);
  assert.deepEqual(stored(), []);
});
