import assert from "node:assert/strict";
import { install } from "@sinonjs/fake-timers";
import { Workbench } from "../../../harness/mod.ts";
import { newCode } from "../../../src/gateway/plugin/pairing.ts";
import { INBOX_PROTOCOL } from "../../../src/plugin/inbox/protocol.ts";
import { sharedRelay } from "../../../src/plugin/inbox/relay.ts";
import { registerPairing } from "../../../src/plugin/pairing.ts";

function start(bench) {
  let method, hook;
  const api = {
    runtime: { state: { resolveStateDir: () => bench.home }, config: { current: () => ({}) } },
    registerGatewayMethod: (_name, handler, { scope }) => (assert.equal(scope, "operator.admin"), method = handler),
    on: (_name, handler) => hook = handler,
  };
  registerPairing(api);
  const dispatch = { dispatcher: { sendFinalReply() {}, getQueuedCounts() {} }, recordProcessed() {}, markIdle() {} };
  return {
    wait: (params) => new Promise((resolve) => method({ params, respond: (_ok, reply) => resolve(reply?.sender) })),
    async isClaimed(SenderId, rawText, fields = {}) {
      const ctx = { OriginatingChannel: "telegram", From: `telegram:${SenderId}`, SenderId, rawText, ...fields };
      return await hook({ sessionKey: "agent:main:main", ctx }, dispatch) !== undefined;
    },
    kept() {
      const params = { protocol: INBOX_PROTOCOL, serverId: "s", bound: [], asking: [], done: [] };
      return sharedRelay(api).exchange({ params }).messages.map(({ sender, text }) => [sender, text]);
    },
  };
}

Deno.test("a code names the first who sends it, and the server gets what it stands for", async () => {
  await using bench = new Workbench();
  const [gateway, code] = [start(bench), newCode()];
  const sender = gateway.wait({ code, standsFor: "/agent spawn Hello" });
  assert.equal(await gateway.isClaimed("1", `/agent pair ${newCode()}`), false);
  assert.equal(await gateway.isClaimed("1", `pair ${code}`), false);
  assert.equal(await gateway.isClaimed("1", `/agent pair ${code}`, { ForwardedFrom: "Ann" }), false);
  assert.equal(await gateway.isClaimed("2", `/agent@a_bot Pair ${code.toUpperCase()}`), true);
  assert.equal(await gateway.isClaimed("3", `/agent pair ${code}`), false);
  assert.equal(await sender, "telegram:2");
  assert.equal(await gateway.wait({ code }), "telegram:2", "A reply that was lost is given again.");
  assert.deepEqual(gateway.kept(), [["telegram:2", "/agent spawn Hello"]]);
});

Deno.test("a code lasts between two waits, and lapses soon after the last", async () => {
  await using bench = new Workbench();
  const clock = install({ toFake: ["setTimeout", "clearTimeout", "Date"] });
  using _ = { [Symbol.dispose]: () => clock.uninstall() };
  const gateway = start(bench);
  for (const [afterMs, isLive] of [[1_000, true], [60_000, false]]) {
    const code = newCode();
    const sender = gateway.wait({ code });
    await clock.runAllAsync();
    assert.equal(await sender, undefined);
    clock.tick(afterMs);
    assert.equal(await gateway.isClaimed("1", `/agent pair ${code}`), isLive);
  }
  assert.deepEqual(gateway.kept(), []);
});
