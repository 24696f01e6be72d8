/** Loading threads while the gateway is away or has just come back, on recorded frames. */
import assert from "node:assert/strict";
import { Relay } from "../../scripts/chaos/relay.ts";
import { Window } from "../../scripts/chaos/window.ts";
import { LATEST_GATEWAY, rpcFailure, until, Workbench } from "../../harness/mod.ts";
import { RecordedGateway } from "../../harness/recorded_gateway.ts";
import { readRecording, TRANSCRIPTS } from "../../harness/recording.ts";

/** A gateway that plays the recording which a prompt ends with, and a window on a new thread. */
async function scene() {
  const server = new RecordedGateway(LATEST_GATEWAY, (text) => readRecording(LATEST_GATEWAY, text.match(/\w+$/)[0]));
  const resources = new AsyncDisposableStack();
  const relay = resources.use(new Relay((near) => server.accept(near), () => {}));
  const bench = resources.use(new Workbench());
  const open = () => Window.open(bench, { url: relay.url, home: "home", drawsTerminals: false });
  const first = await open();
  await first.begin();
  return {
    server,
    open,
    first,
    sessionId: first.sessionId,
    playUntil: (done) => until(() => (server.advance(), done()), { intervalMs: 1 }),
    [Symbol.asyncDispose]: () => resources.disposeAsync(),
  };
}

const noticed = (window, words) =>
  until(() => window.notices.some((notice) => notice.includes(words)), { what: words });

/** Leaves the ledger with the start of a turn that is still running, as a bridge does that is killed. */
async function leaveRunning({ first, sessionId, playUntil }) {
  first.prompt("tools").catch(() => {});
  await playUntil(() => first.turns[0].said.length > 0);
  await first.load(sessionId);
  await first.editor.kill();
}

Deno.test("a stored thread opens without the gateway, and goes on when that is back", async () => {
  await using stage = await scene();
  const { server, sessionId, playUntil } = stage;
  await leaveRunning(stage);
  server.cut();
  const window = await stage.open();
  const unknown = { sessionId: crypto.randomUUID(), cwd: "/project", mcpServers: [] };
  assert.equal((await rpcFailure(window.editor.request("session/load", unknown))).code, 503);
  await window.load(sessionId);
  assert.match(window.notices[0], /as it is stored here/);
  assert.match(window.turns[0].said[0], /^Let me/);

  const calls = [];
  server.onCall = (method) => calls.push(method);
  server.restore();
  await playUntil(() => window.turns[0].said.at(-1) === "All done.");
  await until(() => window.editor.updates(sessionId, "config_option_update").length > 0);
  let stopReason;
  window.prompt("text").then((reason) => stopReason = reason);
  await playUntil(() => stopReason);
  assert.deepEqual(window.turns.map(({ said }) => said), [TRANSCRIPTS.tools.said, TRANSCRIPTS.text.said]);
  assert.ok(!calls.includes("sessions.create"), "The session would be moved to the editor's folder");
});

Deno.test("a thread that is loaded again while it streams shows nothing ahead of its replay", async () => {
  await using stage = await scene();
  const { server, sessionId, playUntil } = stage;
  await leaveRunning(stage);
  const window = await stage.open();
  await window.load(sessionId);
  await until(() => window.editor.updates(sessionId, "available_commands_update").length > 0);
  server.onCall = (method) => {
    while (method === "sessions.describe" && server.advance());
  };
  await window.load(sessionId);
  await playUntil(() => window.turns.at(-1).said.at(-1) === "All done.");
  assert.deepEqual(window.turns, [{ prompt: "tools", said: TRANSCRIPTS.tools.said, thought: [] }]);
});

Deno.test("a run whose cancel never reached the gateway is followed when its thread is reopened", async () => {
  await using stage = await scene();
  const { server, first, sessionId, playUntil } = stage;
  first.prompt("tools").catch(() => {});
  await playUntil(() => first.turns[0].said.length > 0);
  server.cut();
  await first.editor.close();
  server.restore();
  const window = await stage.open();
  await window.load(sessionId);
  await playUntil(() => window.turns[0].said.at(-1) === "All done.");
  assert.deepEqual(window.turns[0].said, TRANSCRIPTS.tools.said);
});

Deno.test("a thread that is loaded while its run awaits resumption is followed", async () => {
  await using stage = await scene();
  const { server, sessionId } = stage;
  await leaveRunning(stage);
  const rows = server.runs.pop().playback.rows;
  server.startedAt = Date.now();
  server.overrides["chat.history"] = () => ({ sessionInfo: { status: "running" } });
  server.overrides["sessions.get"] = () => ({ messages: rows });
  const window = await stage.open();
  await window.load(sessionId);
  await noticed(window, "Waiting for it to resume");
  rows.push({ role: "assistant", content: "Resumed.", stopReason: "stop" });
  await until(() => window.turns[0].said.at(-1).endsWith("Resumed."));
});
