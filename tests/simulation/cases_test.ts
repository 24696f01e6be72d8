/** Faults that the seeded threads do not check for or come upon. The chaos run met most of them on a real gateway. */
import assert from "node:assert/strict";
import { Dice } from "../../harness/dice.ts";
import { afterSteer } from "../../src/bridge/steering.ts";
import { pause } from "../../src/common/waiting.ts";
import { isRetryable } from "../../src/gateway/link/frames.ts";
import { Bridge } from "./bridge.ts";
import { linesOf } from "./checks.ts";
import { ModelGateway, type Observer, promptOf } from "./model_gateway.ts";
import { type Source, Work } from "./model_run.ts";
import { saying } from "./script.ts";
import { inVirtualTime } from "./virtual_time.ts";

const OPTIONS = { graceMs: 60_000, isLive: true };
/** Keeps a run going until someone answers. */
const AWAITS_APPROVAL = { tools: [{ id: "call", name: "exec", output: "", needsApproval: true }] };
const OUTAGES: Record<string, (model: ModelGateway) => void> = {
  cut: (model) => model.network.cut(),
  drain: (model) => model.drain(2_000, 1_000),
  restart: (model) => model.restart(1_000),
};

const idsOf = (turns) => turns.map(({ id }) => id);

/** An open thread in which these turns have run. */
async function threadWith(ids: string[], onMoment?: Observer["onMoment"]) {
  const model = new ModelGateway("2026.9.6", "agent:main:notes", new Dice(1), { trace: () => {}, onMoment });
  const bridge = new Bridge(model, [], OPTIONS);
  const add = (id: string, source?: Source) =>
    model.works.set(id, new Work(id, saying(`Answer ${id}.`), source)).get(id);
  const rest = async () => {
    do await pause(1_000); while (!model.isIdle || (!bridge.isKilled && bridge.openViews.length > 0));
  };
  bridge.start();
  for (const id of ids) {
    bridge.prompt(id, promptOf(add(id)));
    await rest();
  }
  return { model, bridge, add, rest };
}

async function reloaded(model: ModelGateway, { ledger }: Bridge): Promise<string[]> {
  const bridge = new Bridge(model, ledger, OPTIONS);
  await bridge.load();
  bridge.kill();
  return idsOf(bridge.shown);
}

/** Sends `/rewind` with an outage so many moments into it, and sends it again whenever it is told to. */
async function rewindThrough(outage: (model: ModelGateway) => void, moment: number) {
  let momentsLeft = Infinity;
  const { model, bridge } = await threadWith(["one", "two", "three"], () => --momentsLeft === 0 && outage(model));
  momentsLeft = moment;
  const send = () =>
    bridge.rewind(1).catch((error) => isRetryable(error) ? pause(5_000).then(send) : Promise.resolve(error));
  const result = await send();
  bridge.kill();
  return { result, wasHit: momentsLeft <= 0, onGateway: idsOf(model.turns), inLedger: idsOf(bridge.ledger) };
}

for (const [name, outage] of Object.entries(OUTAGES)) {
  Deno.test(`a ${name} at any moment of a /rewind never costs a second turn`, async () => {
    for (let moment = 1;; moment++) {
      const { result, wasHit, onGateway, inLedger } = await inVirtualTime(moment, () => rewindThrough(outage, moment));
      const when = `At moment ${moment}`;
      if (result instanceof Error) {
        assert.match(result.message, /may or may not have happened/, when);
        assert.ok(onGateway.length >= 2, when);
      } else {
        assert.deepEqual([result, onGateway, inLedger], [["three"], ["one", "two"], ["one", "two"]], when);
      }
      if (!wasHit) return assert.ok(moment > 1, "No outage came.");
    }
  });
}

Deno.test("a prompt that was never sent reloads before a chat's message of the same second", () =>
  inVirtualTime(1, async () => {
    const { model, bridge, add, rest } = await threadWith(["one"]);
    await pause(1_100 - Date.now() % 1_000);
    bridge.prompt("unsent", promptOf(add("unsent")));
    bridge.cancel();
    bridge.kill();
    await pause(500);
    model.send(add("chat", "chat").id);
    await rest();
    assert.deepEqual(await reloaded(model, bridge), ["one", "unsent", "chat"]);
  }));

Deno.test("a run that fails at a steer from a closed connection gives its own cause, and warns of the steer", () =>
  inVirtualTime(1, async () => {
    const { model, bridge, add, rest } = await threadWith([]);
    const [run, steer] = [add("run"), add("steer")];
    run.script.messages.unshift(AWAITS_APPROVAL);
    bridge.prompt(run.id, promptOf(run));
    while (run.said.length === 0) await pause(1);
    bridge.prompt(steer.id, promptOf(steer), { steers: true });
    while (!steer.isAccepted) await pause(1);
    model.network.cut();
    model.failAtSteers();
    await rest();
    bridge.kill();

    const { outcome, warning } = afterSteer(...bridge.views.map(({ outcomes }) => outcomes[0]));
    assert.match(outcome.ending.message, /requester authority changed/);
    assert.match(warning, /^The correction failed: .*a lost connection/);
  }));

Deno.test("a steer from elsewhere shows in its place, though the gateway only says that there are new rows", () =>
  inVirtualTime(1, async () => {
    const { model, bridge, add, rest } = await threadWith(["one"]);
    const [run, steer] = [add("run"), add("steer")];
    run.script.messages.unshift({ tools: [{ id: "call", name: "exec", output: "one\n" }] });
    model.collapsesRows = true;
    bridge.prompt(run.id, promptOf(run));
    while (run.said.length === 0) await pause(1);
    model.send(steer.id, { steers: true });
    await rest();
    bridge.kill();
    assert.deepEqual(linesOf(bridge.views.at(-1).events, "answer"), ["[call]", "[steer]", "Answer run."]);
  }));

Deno.test("a prompt that was never sent reloads after the one before it, which another client's overtook", () =>
  inVirtualTime(1, async () => {
    const { model, bridge, add, rest } = await threadWith(["one"]);
    bridge.prompt("two", promptOf(add("two")));
    model.send(add("other").id);
    await rest();
    bridge.prompt("unsent", promptOf(add("unsent")));
    bridge.cancel();
    bridge.kill();
    assert.deepEqual(await reloaded(model, bridge), ["one", "other", "two", "unsent"]);
  }));

Deno.test("a prompt that a killed bridge never sent reloads in its place while a later turn runs", () =>
  inVirtualTime(1, async () => {
    const { model, bridge, add } = await threadWith(["one"]);
    bridge.prompt("unsent", promptOf(add("unsent")));
    bridge.kill();
    await pause(1_000);
    const chat = add("chat", "chat");
    chat.script.messages.unshift(AWAITS_APPROVAL);
    model.send(chat.id);
    await pause(1_000);
    assert.deepEqual(await reloaded(model, bridge), ["one", "unsent", "chat"]);
  }));

Deno.test("a prompt that was never sent reloads after a chat's first turn, which the ledger lacks", () =>
  inVirtualTime(1, async () => {
    const { model, bridge, add, rest } = await threadWith([]);
    model.send(add("chat", "chat").id);
    await pause(10);
    bridge.prompt("unsent", promptOf(add("unsent")));
    bridge.kill();
    await rest();
    assert.deepEqual(await reloaded(model, bridge), ["chat", "unsent"]);
  }));

for (const isOffline of [false, true]) {
  Deno.test(`a prompt that an outage kept from being sent reloads with that cause, ${isOffline ? "off" : "on"}line`, () =>
    inVirtualTime(1, async () => {
      const { model, bridge, add, rest } = await threadWith(["one"]);
      model.restart(2 * OPTIONS.graceMs);
      bridge.prompt("unsent", promptOf(add("unsent")));
      await rest();
      bridge.kill();

      const reopened = new Bridge(model, bridge.ledger, OPTIONS);
      await reopened.load({ isOffline });
      reopened.kill();
      const { message, unsent } = reopened.views.at(-1).outcomes[0].ending;
      assert.match(message, /The prompt was not sent/);
      assert.equal(unsent, true);
    }));
}
