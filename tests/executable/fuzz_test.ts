/** Damaged requests and replies, all to one running executable that also has a session which they must not touch. */
import assert from "node:assert/strict";
import * as fc from "fast-check";
import { Relay } from "../../scripts/chaos/relay.ts";
import { LATEST_GATEWAY, RpcError, Workbench } from "../../harness/mod.ts";
import { RecordedGateway } from "../../harness/recorded_gateway.ts";
import { readRecording } from "../../harness/recording.ts";
import { cases, damaged, damagedText } from "../unit/fuzz/damage.ts";

const ANSWER = "Thinking level set to low.";
/** Fewer than a bridge opens in 10 s, so that no request is refused before it is read. */
const CASES_FOR_A_BRIDGE = 100;

async function withBridges(arbitraryFor, usual, play) {
  const { numRuns, seed } = cases(usual);
  for (let done = 0; done < numRuns; done += CASES_FOR_A_BRIDGE) {
    const server = new RecordedGateway(LATEST_GATEWAY, () => readRecording(LATEST_GATEWAY, "command"));
    server.onCall = (method) => method === "chat.send" && setTimeout(() => server.advance());
    await using relay = new Relay((near) => server.accept(near), () => {});
    await using bench = new Workbench();
    const { editor, sessionId: bystander } = await bench.session({ url: relay.url });
    const sessionId = await editor.newSession(bench.project);
    const inputs = await fc.sample(arbitraryFor(sessionId), { numRuns: CASES_FOR_A_BRIDGE, seed: seed + done });
    const ask = (method, params) =>
      editor.request(method, params).catch((error) => {
        if (!(error instanceof RpcError) || /unexpected error|^Internal error/i.test(error.message)) throw error;
      });
    for (const input of inputs) {
      await play(input, { ask, editor, server, sessionId }).catch((cause) => {
        throw new Error(`Failed on ${JSON.stringify(input)}`, { cause });
      });
    }
    for (const method of Object.keys(server.overrides)) delete server.overrides[method];
    assert.equal((await editor.prompt(bystander, "Still there?")).stopReason, "end_turn");
    assert.deepEqual([editor.text(bystander), editor.text(bystander, "user_message_chunk")], [ANSWER, ""]);
    assert.doesNotMatch(editor.stderr, /unexpected error/);
  }
}

function requestsTo(sessionId) {
  const mcpServers = [{ name: "a", command: "/a", args: ["b"], env: { C: "d" } }];
  const opening = { sessionId, cwd: "/work", mcpServers, _meta: { sessionKey: "k", prefixCwd: true } };
  const prompt = [
    { type: "text", text: "Go." },
    { type: "image", mimeType: "image/png", data: "AA==" },
    { type: "resource_link", uri: "file:///a%20b#L1:2", name: "a" },
    { type: "resource", resource: { uri: "file:///a?symbol=f", text: "a" } },
    { type: "resource", resource: { uri: "a:b", blob: "AA==", mimeType: "a/b" } },
  ];
  return [
    ...["new", "load", "resume", "fork"].map((verb) => [`session/${verb}`, opening]),
    ["session/prompt", { sessionId, prompt, _meta: { thinking: "low", timeoutMs: 1000 } }],
    ["session/list", { cwd: "/work", cursor: "2026-01-01T00:00:00.000Z a" }],
    ["session/set_config_option", { sessionId, configId: "verbose_level", value: "on" }],
    ["session/set_mode", { sessionId, modeId: "low" }],
  ];
}

Deno.test("fuzz: each damaged request of an editor is answered, and no other session notices", async () => {
  const arbitraryFor = (sessionId) =>
    fc.oneof(
      ...requestsTo(sessionId).map(([method, params]) =>
        fc.record({
          method: fc.constant(method),
          params: damaged([params]),
          noise: damagedText([JSON.stringify({ jsonrpc: "2.0", method: "session/cancel", params: { sessionId } })]),
        })
      ),
    );
  await withBridges(arbitraryFor, 100, ({ method, params, noise }, { ask, editor }) => {
    editor.write(`${noise}\n`);
    return ask(method, params);
  });
});

const levels = [{ id: "low", label: "Low" }];
const row = { key: "agent:main:a", label: "A", updatedAt: 1, contextTokens: 9, model: "m", modelProvider: "p" };
const usage = { input: 1, output: 2, cacheRead: 3, cacheWrite: 4, cost: { total: 0.5 } };
const REPLIES = {
  "sessions.describe": { session: { ...row, spawnedCwd: "/work", thinkingLevel: "low", thinkingLevels: levels } },
  "sessions.list": { sessions: [row, { ...row, key: "agent:main:b", spawnDepth: 1, derivedTitle: "B" }] },
  "sessions.get": {
    messages: [{ role: "user", content: "Go.", timestamp: 1 }, { role: "assistant", content: "Done.", usage }],
  },
  "chat.history": { sessionInfo: { hasActiveRun: false, status: "done" }, pendingInputs: { items: [] } },
};

Deno.test("fuzz: damaged replies of the gateway give valid frames, and no other session notices", async () => {
  await withBridges(() => damaged([REPLIES], 6), 100, async (replies, { ask, server, sessionId }) => {
    for (const method of Object.keys(REPLIES)) server.overrides[method] = () => replies[method];
    await ask("session/load", { sessionId, cwd: "/work", mcpServers: [] });
    await ask("session/list", {});
  });
});
