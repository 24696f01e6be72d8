/** Faults that the seeded threads do not check for or come upon. The chaos run met most of them on a real gateway. */
import assert from "node:assert/strict";
import { Dice } from "../../harness/dice.ts";
import { pause } from "../../src/common/waiting.ts";
import { Bridge, Disk } from "./bridge.ts";
import { linesOf } from "./checks.ts";
import { ModelGateway, type Observer } from "./model_gateway.ts";
import { type Source, Work } from "./model_run.ts";
import { saying, textOf } from "./script.ts";
import { inVirtualTime } from "./virtual_time.ts";

const OPTIONS = { graceMs: 60_000, isLive: true };
const THREAD = { id: "notes", key: "agent:main:notes" };
/** Keeps a run going until someone answers. */
const AWAITS_APPROVAL = { tools: [{ id: "call", name: "exec", output: "", needsApproval: true }] };
const OUTAGES: Record<string, (model: ModelGateway) => void> = {
  cut: (model) => model.network.cut(),
  drain: (model) => model.drain(2_000, 1_000),
  restart: (model) => model.restart(1_000),
};

/** An open thread in which these turns have run. */
async function threadWith(folder: string, names: string[], observer: Partial<Observer> = {}) {
  const calls = [];
  const onCall = (method, params) => calls.push({ method, params });
  const model = new ModelGateway("2026.9.6", THREAD.key, new Dice(1), { trace: () => {}, onCall, ...observer });
  const bridge = new Bridge(model, await Disk.with(folder, THREAD), OPTIONS);
  const work = (name: string, source?: Source) => new Work(name, saying(`Answer ${name}.`), source);
  const nameOf = (turn) => model.works.get(turn.id ?? turn).name;
  const thread = {
    model,
    bridge,
    calls,
    work,
    nameOf,
    elsewhere: (sent: Work, options?) => (model.works.set(sent.id, sent), model.send(sent.id, options)),
    async rest() {
      do await pause(1_000); while (!model.isIdle || bridge.isBusy);
    },
    async reloaded(disk = bridge.disk, options = {}) {
      const again = new Bridge(model, disk, { ...OPTIONS, ...options });
      await again.open(THREAD.id);
      await pause(300);
      again.kill();
      return Object.assign(again, { names: again.shown.map(nameOf) });
    },
    /** A prompt that is in the ledger, and has not left this machine. */
    async unsent(...ends: ("cancel" | "kill")[]) {
      model.network.outages++;
      model.network.cut();
      await pause(10);
      bridge.prompt(work("unsent"));
      for (const end of ends) await pause(300).then(() => bridge[end]());
      model.network.outages--;
    },
  };
  await bridge.open(THREAD.id);
  for (const name of names) {
    bridge.prompt(work(name));
    await thread.rest();
  }
  return thread;
}

function test(name: string, turns: string[], play: (thread) => Promise<void>): void {
  Deno.test(name, () =>
    inVirtualTime(1, async (folder) => {
      const thread = await threadWith(folder, turns);
      await play(thread).finally(() => thread.bridge.kill());
    }));
}

/** Sends `/rewind` with an outage so many moments into it, and sends it again whenever it is told to. */
async function rewindThrough(folder: string, outage: (model: ModelGateway) => void, moment: number) {
  let momentsLeft = Infinity;
  const onMoment = () => --momentsLeft === 0 && outage(model);
  const { model, bridge, nameOf } = await threadWith(folder, ["one", "two", "three"], { onMoment });
  momentsLeft = moment;
  let reply;
  while (/Cannot reach|restarting|is closed|capacity/.test((reply = await bridge.say("/rewind")).message)) {
    await pause(5_000);
  }
  bridge.kill();
  const inLedger = bridge.disk.turnIds(THREAD.id).map(nameOf);
  return { reply, wasHit: momentsLeft <= 0, onGateway: model.turns.map(nameOf), inLedger };
}

for (const [name, outage] of Object.entries(OUTAGES)) {
  Deno.test(`a ${name} at any moment of a /rewind never costs a second turn`, async () => {
    for (let moment = 1;; moment++) {
      const { reply, wasHit, onGateway, inLedger } = await inVirtualTime(
        moment,
        (folder) => rewindThrough(folder, outage, moment),
      );
      const when = `At moment ${moment}`;
      if (reply instanceof Error) {
        assert.match(reply.message, /may or may not have happened/, when);
        assert.ok(onGateway.length >= 2, when);
      } else assert.deepEqual([onGateway, inLedger], [["one", "two"], ["one", "two"]], when);
      if (!wasHit) return assert.ok(moment > 1, "No outage came.");
    }
  });
}

test("a later prompt goes out before any other call", ["one"], async ({ bridge, calls, work }) => {
  calls.length = 0;
  await bridge.prompt(work("two"));
  assert.equal(calls[0].method, "chat.send");
});

test("a thread is read once, and then only what is new", [..."abcdefghijkl"], async ({ bridge, calls, reloaded }) => {
  const limits = () =>
    calls.splice(0).filter(({ method }) => method === "sessions.get").map(({ params }) => params.limit);
  assert.ok(limits().slice(2).every((limit) => limit <= 4));
  bridge.kill();
  const first = await reloaded();
  assert.equal(limits().filter((limit) => limit > 4).length, 1);
  assert.deepEqual((await reloaded(first.disk)).names, first.names);
  assert.ok(limits().every((limit) => limit <= 4));
});

test("an outage is told once, however many turns wait", [], async ({ model, bridge, work, rest }) => {
  const [run, steer] = [work("run"), work("steer")];
  run.script.messages.unshift(AWAITS_APPROVAL);
  bridge.prompt(run);
  while (run.said.length === 0) await pause(1);
  bridge.steer(steer);
  while (!steer.isAccepted) await pause(1);
  model.network.cut();
  await rest();
  assert.deepEqual(bridge.notices, ["Lost the gateway. Reconnecting…", "Reconnected."]);
});

test("a clock that is set back does not stop the live view", ["one"], async ({ bridge, work, elsewhere, nameOf }) => {
  Date.clock.setSystemTime(Date.now() - 1_800_000);
  elsewhere(work("chat", "chat"));
  await pause(30_000);
  assert.deepEqual(bridge.shown.map(nameOf), ["one", "chat"]);
});

test("a retry that says the same words again is no correction", [], async ({ bridge, work }) => {
  const retried = work("retried");
  retried.script.messages = [{ text: { ...textOf("Half an", "Half an answer"), rewritten: "Half" } }];
  retried.script.messages[0].text.resumed = ["Half an", "Half an answer"];
  await bridge.prompt(retried);
  assert.deepEqual(linesOf(bridge.views[0].events, "answer"), ["Half an answer"]);
});

test("a prompt that was never sent reloads before a chat's message of the same second", ["one"], async (thread) => {
  await pause(1_050 - Date.now() % 1_000);
  await thread.unsent("cancel", "kill");
  thread.elsewhere(thread.work("chat", "chat"));
  await thread.rest();
  const { names, notices } = await thread.reloaded();
  assert.deepEqual([names, notices], [["one", "unsent", "chat"], ["This prompt was cancelled before it was sent."]]);
});

test(
  "a run that fails at a steer from a closed connection gives its own cause, and warns of the steer",
  [],
  async ({ model, bridge, work }) => {
    const [run, steer] = [work("run"), work("steer")];
    run.script.messages.unshift(AWAITS_APPROVAL);
    const reply = bridge.prompt(run);
    while (run.said.length === 0) await pause(1);
    bridge.steer(steer);
    while (!steer.isAccepted) await pause(1);
    model.network.cut();
    model.failAtSteers();
    assert.match((await reply).message, /requester authority changed/);
    assert.match(bridge.notices.at(-1), /^The correction failed: .*a lost connection/);
  },
);

test(
  "a steer from elsewhere shows in its place, though the gateway only says that there are new rows",
  ["one"],
  async ({ model, bridge, work, elsewhere, rest }) => {
    const run = work("run");
    run.script.messages.unshift({ tools: [{ id: "call", name: "exec", output: "one\n" }] });
    model.collapsesRows = true;
    bridge.prompt(run);
    while (run.said.length === 0) await pause(1);
    elsewhere(work("steer"), { steers: true });
    await rest();
    assert.deepEqual(linesOf(bridge.views.at(-1).events, "answer"), ["[call]", "[steer]", "Answer run."]);
  },
);

test(
  "a prompt that was never sent reloads after the one before it, which another client's overtook",
  ["one"],
  async (thread) => {
    thread.bridge.prompt(thread.work("two"));
    thread.elsewhere(thread.work("other"));
    await thread.rest();
    await thread.unsent("cancel", "kill");
    assert.deepEqual((await thread.reloaded()).names, ["one", "other", "two", "unsent"]);
  },
);

test(
  "a prompt that a killed bridge never sent reloads in its place while a later turn runs",
  ["one"],
  async (thread) => {
    await thread.unsent("kill");
    await pause(1_000);
    const chat = thread.work("chat", "chat");
    chat.script.messages.unshift(AWAITS_APPROVAL);
    thread.elsewhere(chat);
    await pause(1_000);
    assert.deepEqual((await thread.reloaded()).names, ["one", "unsent", "chat"]);
  },
);

test("a prompt that was never sent reloads after a chat's first turn, which the ledger lacks", [], async (thread) => {
  thread.model.network.cut();
  thread.elsewhere(thread.work("chat", "chat"));
  await thread.unsent("kill");
  await thread.rest();
  assert.deepEqual((await thread.reloaded()).names, ["chat", "unsent"]);
});

for (const isOffline of [false, true]) {
  test(
    `a prompt that an outage kept from being sent reloads with that cause, ${isOffline ? "off" : "on"}line`,
    ["one"],
    async ({ model, bridge, work, rest, reloaded }) => {
      model.restart(2 * OPTIONS.graceMs);
      await pause(10);
      bridge.prompt(work("unsent"));
      await rest();
      bridge.kill();
      assert.match(
        (await reloaded(bridge.disk, { isOffline })).notices[0],
        /^This turn failed: .*The prompt was not sent/,
      );
    },
  );
}
