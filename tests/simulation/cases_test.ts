/** Faults that the seeded threads do not check for or come upon. The chaos run met most of them on a real gateway. */
import assert from "node:assert/strict";
import { Dice } from "../../harness/dice.ts";
import { LATER_VERSION } from "../../harness/later_wire.ts";
import { pause } from "../../src/common/waiting.ts";
import { LOCAL_MARK } from "../../src/plugin/protocol.ts";
import { Bridge, Disk } from "./bridge.ts";
import { checkView, linesOf } from "./checks.ts";
import { Machine } from "./machine.ts";
import { ModelGateway, type Observer } from "./model_gateway.ts";
import { type Source, Work } from "./model_run.ts";
import { REACTION_MS } from "./scenario.ts";
import { saying, textOf } from "./script.ts";
import { failSoon, inVirtualTime } from "./virtual_time.ts";

const OPTIONS = { graceMs: 60_000, isLive: true };
const TIMINGS = 5;
const THREAD = { id: "notes", key: "agent:main:notes" };
/** Keeps a run going until someone answers. */
const AWAITS_APPROVAL = { tools: [{ id: "call", name: "exec", output: "", needsApproval: true }] };
const OUTAGES: Record<string, (model: ModelGateway) => void> = {
  cut: (model) => model.network.cut(),
  drain: (model) => model.drain(2_000, 1_000),
  restart: (model) => model.restart(1_000),
};

/** An open thread in which these turns have run. */
async function threadWith(folder: string, names: string[], observer: Partial<Observer> = {}, kind = {}) {
  const { seed = 1, version = "2026.9.6", isLocal = false } = kind;
  const key = isLocal ? `agent:main:acp-bridge:${LOCAL_MARK}${THREAD.id}` : THREAD.key;
  const machine = isLocal ? new Machine(new Dice(seed)) : undefined;
  const calls = [];
  const onCall = (method, params) => calls.push({ method, params });
  const model = new ModelGateway(version, key, new Dice(seed).split(), {
    trace: () => {},
    onCall,
    ...observer,
  });
  const bridge = new Bridge(model, await Disk.with(folder, { ...THREAD, key }), { ...OPTIONS, machine });
  const work = (name: string, source?: Source) => new Work(name, saying(`Answer ${name}.`), source);
  const nameOf = (turn) => model.works.get(turn.id ?? turn).name;
  const thread = {
    model,
    bridge,
    machine,
    calls,
    work,
    nameOf,
    elsewhere: (sent: Work, options?) => (model.works.set(sent.id, sent), model.send(sent.id, options)),
    async rest() {
      do await pause(1_000); while (!model.isIdle || thread.bridge.isBusy);
    },
    async reloaded(disk = bridge.disk, options = {}) {
      const again = new Bridge(model, disk, { ...OPTIONS, ...options });
      await again.open(THREAD.id);
      await pause(300);
      again.kill();
      return Object.assign(again, { names: again.shown.map(nameOf) });
    },
    /** Kills the bridge. The next one loads the thread while `meanwhile` happens, with or without the gateway. */
    async reopen({ isOffline }, meanwhile = () => pause(model.dice.between(0, 3_000))) {
      thread.bridge.kill();
      if (isOffline) model.network.outages++;
      thread.bridge = new Bridge(model, thread.bridge.disk, OPTIONS);
      assert.ok(await thread.bridge.open(THREAD.id));
      await meanwhile();
      if (isOffline) model.network.outages--;
      while (model.network.clients.size === 0) await pause(100);
      await pause(1_000);
      await thread.rest();
      return thread.bridge;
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

function test(name: string, turns: string[], play: (thread) => Promise<void>, kind = {}): void {
  Deno.test(name, () =>
    inVirtualTime(1, async (folder) => {
      const thread = await threadWith(folder, turns, {}, kind);
      await play(thread).finally(() => thread.bridge.kill());
    }));
}

/** For a race: the same course of events, with other delays each time. `observer` is the model's. */
function testRace(name: string, play: (thread, observer: Observer) => Promise<void>): void {
  Deno.test(name, async () => {
    for (let seed = 1; seed <= TIMINGS; seed++) {
      await inVirtualTime(seed, async (folder) => {
        const thread = await threadWith(folder, ["one"], {}, { seed });
        await play(thread, thread.model.observer).finally(() => thread.bridge.kill());
      }).catch((cause) => Promise.reject(new Error(`With timing ${seed}: ${cause.message}`, { cause })));
    }
  });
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
        assert.ok(onGateway.length >= (name === "cut" ? 3 : 2), when);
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

for (const tools of [undefined, [{ id: "call", name: "read", output: "" }]]) {
  test(
    `what the stream strips ${tools ? "before a call" : "from an answer"} shows from its row`,
    [],
    async (thread) => {
      const [asked, stored] = [thread.work("asked"), "Send\n<tool_call>{}</tool_call>\nto it."];
      asked.script.messages.splice(0, tools ? 0 : 1, {
        text: { ...textOf(stored), streamed: ["Send\n\nto it."] },
        tools,
      });
      await thread.bridge.prompt(asked);
      assert.ok(thread.bridge.views[0].events.some(({ text }) => text === stored));
    },
  );
}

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

testRace("after a load without the gateway, the turns that were missed show in order", async (thread) => {
  const { model, work, elsewhere, nameOf } = thread;
  const { shown } = await thread.reopen({ isOffline: true }, async () => {
    elsewhere(work("missed"));
    while (!model.isIdle) await pause(100);
    // It begins around the time that the bridge is back.
    setTimeout(() => elsewhere(work("running")), model.dice.between(0, 1_000));
  });
  assert.deepEqual(shown.map(nameOf), ["one", "missed", "running"]);
});

testRace("after a load without the gateway, a running turn's approval is put", async (thread, observer) => {
  const run = thread.work("run");
  run.script.messages.unshift(AWAITS_APPROVAL);
  thread.bridge.prompt(run);
  await new Promise((resolve) => observer.onApproval = resolve);
  const { views } = await thread.reopen({ isOffline: true });
  assert.deepEqual(views.flatMap(({ approvals }) => approvals), ["approval-call"]);
});

for (const isOffline of [false, true]) {
  const after = isOffline ? "a load without the gateway" : "a killed bridge";
  testRace(`after ${after}, a steer that joined its turn is not reported as dropped`, async (thread) => {
    const [run, steer] = [thread.work("run"), thread.work("steer")];
    run.script.messages.unshift({ tools: [{ id: "call", name: "exec", output: "one\n" }] });
    run.isSlow = true;
    thread.bridge.prompt(run);
    while (run.said.length === 0) await pause(1);
    thread.bridge.steer(steer);
    while (!steer.isAccepted) await pause(1);
    await pause(thread.model.dice.between(0, 500));
    const { views, notices } = await thread.reopen({ isOffline });
    // The run may have ended before the steer came.
    if (!steer.joined) return;
    assert.deepEqual(notices.filter((text) => /^This (turn|prompt) /.test(text)), []);
    const endings = views.flatMap(({ outcomes }) => outcomes).map(({ ending }) => ending);
    assert.deepEqual(endings.filter(({ type }) => type === "turn_failed"), []);
    assert.deepEqual(views.flatMap(({ events }) => linesOf(events, "answer")).filter((line) => line.startsWith("[")), [
      "[call]",
      `[${steer.id}]`,
    ]);
  });
}

testRace("a subagent's report that comes after a later prompt shows in a turn of its own", async (thread) => {
  const { model, bridge, work, elsewhere, rest, reloaded } = thread;
  const run = work("run");
  run.script.messages.unshift({
    tools: [{ id: "call", name: "sessions_spawn", output: "Found it.", report: textOf("Report.") }],
  });
  model.slowsSubagents = true;
  bridge.prompt(run);
  while (!run.ending) await pause(10);
  elsewhere(work("later"));
  await rest();
  await pause(20_000);
  bridge.kill();
  for (const [where, { views }] of Object.entries({ live: bridge, reloaded: await reloaded() })) {
    assert.deepEqual(views.map(({ id }) => id), model.turns.map(({ id }) => id), where);
    for (const view of views) checkView(view, model.works.get(view.id), true, where);
  }
});

for (const first of ["own", "other"]) {
  testRace(
    `a cancel stops its own queued prompt in time, and no other, with the ${first} first in the queue`,
    async (thread, observer) => {
      const { model, bridge, work, elsewhere, rest } = thread;
      const [own, ahead, other] = [work("own"), work("ahead"), work("other")];
      own.script.messages.unshift(AWAITS_APPROVAL);
      own.isSlow = true;
      observer.onCall = (method) => {
        if (method !== "chat.send") return;
        elsewhere(ahead);
        if (first === "other") elsewhere(other);
        else setTimeout(() => elsewhere(other));
      };
      observer.onStopped = ({ name }) => assert.equal(name, "own");
      bridge.prompt(own).catch(failSoon);
      // The runs that follow have ids of the gateway's own.
      while (!ahead.ending) await pause(1);
      await pause(model.dice.between(0, 100));
      bridge.cancel();
      const cancelledAt = Date.now();
      observer.onProgress = ({ name }, beganAt) =>
        assert.ok(name !== "own" || Date.now() - Math.max(cancelledAt, beganAt) < REACTION_MS, "It goes on.");
      await rest();
      assert.deepEqual([ahead.ending, other.ending], ["end_turn", "end_turn"]);
      assert.ok(own.starts === 0 || own.ending === "turn_cancelled");
    },
  );
}

testRace("a prompt whose acknowledgement was lost does not run again after a rewind and a restart", async (thread) => {
  const { model, bridge, work, rest } = thread;
  const run = work("run");
  model.observer.onMoment = () => {
    if (!run.isAccepted) return;
    model.observer.onMoment = undefined;
    model.network.outages++;
    model.network.cut();
  };
  const reply = bridge.prompt(run);
  while (!run.isAccepted || !model.isIdle) await pause(100);
  model.rewind(run);
  model.restart(1_000);
  model.network.outages--;
  assert.match((await reply).message, /may or may not have run/);
  await rest();
  assert.equal(run.starts, 1);
});

for (const name of ["project_edit", "project_run"]) {
  test(`a ${name} whose result a restart has lost reloads as done, and elsewhere as in doubt`, [], async (thread) => {
    const { model, bridge, work, rest, reloaded, machine } = thread;
    let run: Work;
    // The user refuses some calls.
    for (let tries = 1; machine.effects.length === 0; tries++) {
      assert.ok(tries < 10, "No call was made.");
      run = work(`run${tries}`);
      run.script.messages.unshift({ tools: [{ id: `call${tries}`, name, output: "" }] });
      bridge.prompt(run);
      while (machine.effects.length === 0 && bridge.isBusy) await pause(10);
      if (machine.effects.length > 0) model.drain(30_000, 1_000);
    }
    await rest();
    const outcomeIn = ({ views }) => views.at(-1).events.find(({ type }) => type === "tool_finished").outcome;
    assert.deepEqual([outcomeIn(bridge).ok, outcomeIn(await reloaded()).ok], [true, true]);
    const elsewhere = await reloaded(await Disk.with(bridge.disk.path, { id: THREAD.id, key: model.key }));
    assert.match(outcomeIn(elsewhere).output, /may or may not have taken effect/);
  }, { isLocal: true });
}

for (const name of ["project_edit", "project_run"]) {
  for (const isCancelled of [true, false]) {
    const then = isCancelled ? "a cancel leaves it undone" : "is then made once";
    test(`a ${name} waits until the thread shows it, and ${then}`, [], async (thread) => {
      const { model, bridge, work, rest, machine } = thread;
      const { network, observer } = model;
      // The user refuses some calls.
      for (let tries = 1; !machine.answers.values().some(Boolean); tries++) {
        assert.ok(tries < 10, "No call was allowed.");
        const [run, id] = [work(`run${tries}`), `call${tries}`];
        run.script.messages.unshift({ text: textOf("First."), tools: [{ id, name, output: "" }] });
        bridge.prompt(run);
        while (run.starts === 0) await pause(1);
        // From here on the lease can be renewed, but the turn cannot be read.
        observer.onCall = (method) => /^(chat.history|sessions.get)$/.test(method) && network.cut();
        network.cut();
        while (!machine.answers.has(id)) await pause(10);
        await pause(2_000);
        assert.deepEqual([machine.effects, linesOf(bridge.views.at(-1).events, "answer")], [[], []]);
        if (isCancelled) bridge.cancel();
        observer.onCall = undefined;
        await rest();
        assert.deepEqual(machine.effects, machine.answers.get(id) && !isCancelled ? [id] : []);
      }
    }, { isLocal: true });
  }
}

test("words that a later gateway appends show once, though their event comes twice", [], async ({ bridge, work }) => {
  const run = work("run");
  const words = Array.from({ length: 200 }, (_, index) => `w${index}`);
  const streamed = words.map((_, index) => words.slice(0, index + 1).join(" "));
  run.script.messages = [{ text: { ...textOf(streamed.at(-1)), streamed, pauseMs: 1 } }];
  await bridge.prompt(run);
  assert.deepEqual(linesOf(bridge.views[0].events, "answer"), [streamed.at(-1)]);
}, { version: LATER_VERSION });

/** Sends news of another session, 4 KB at a time, until it is disposed. */
function crowd({ network }: ModelGateway, everyMs: number): Disposable {
  const timer = setInterval(() => {
    const payload = { sessionKey: "agent:main:other", reason: "send", ts: Date.now(), session: "x".repeat(4_000) };
    for (const client of network.clients) {
      if (client.isSubscribed) client.send({ type: "event", event: "sessions.changed", payload });
    }
  }, everyMs);
  return { [Symbol.dispose]: () => clearInterval(timer) };
}

for (const overload of [1.5, 3]) {
  const name = `a prompt is answered within a minute while other sessions send ${overload} times what the line carries`;
  test(name, ["one"], async ({ model, bridge, work }) => {
    model.network.charsPerMs = 32;
    using _crowd = crowd(model, 4_000 / 32 / overload);
    for (const name of ["two", "three", "four"]) {
      await pause(200_000);
      const sentAt = Date.now();
      await bridge.prompt(work(name));
      assert.deepEqual(linesOf(bridge.views.at(-1).events, "answer"), [`Answer ${name}.`]);
      assert.ok(Date.now() - sentAt < 60_000, `It took ${Date.now() - sentAt} ms.`);
    }
  });
}

test("the news that waited behind a large frame costs no connection", ["one"], async ({ model }) => {
  const [client] = model.network.clients;
  model.network.charsPerMs = 32;
  using _crowd = crowd(model, 250);
  // No one frame takes so long that the line seems dead.
  for (let part = 0; part < 10; part++) {
    client.send({ type: "res", id: "none", ok: true, payload: "x".repeat(120_000) });
  }
  await pause(200_000);
  assert.deepEqual([...model.network.clients], [client]);
});
