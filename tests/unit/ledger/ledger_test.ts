import assert from "node:assert/strict";
import { until } from "../../../harness/until.ts";
import { chunk, Shelf, store, textsOf, thread } from "./shelf.ts";
import { needs } from "../../support/system.ts";

const progress = (id, text, offset) => ({ type: "tool_progress", id, text, offset });

const NEIGHBOURS = [
  {
    rule: "joins chunks that continue each other",
    events: [chunk("a"), chunk("b", 1), chunk("c", 2)],
    stored: ["abc"],
  },
  { rule: "joins a tool's output", events: [progress("t", "a", 0), progress("t", "b", 1)], stored: ["ab"] },
  { rule: "keeps two tools apart", events: [progress("t", "a", 0), progress("u", "b", 1)], stored: ["a", "b"] },
  {
    rule: "keeps thought and answer apart",
    events: [chunk("a"), chunk("b", 1, { channel: "thought" })],
    stored: ["a", "b"],
  },
  { rule: "keeps steps apart", events: [chunk("a"), chunk("b", 1, { step: 1 })], stored: ["a", "b"] },
  { rule: "keeps a message that starts over apart", events: [chunk("a"), chunk("b")], stored: ["a", "b"] },
];
for (const { rule, events, stored } of NEIGHBOURS) {
  Deno.test(`the ledger ${rule}, within a batch and across batches`, async () => {
    using shelf = new Shelf();
    const ledger = shelf.ledger();
    for (const id of ["within", "across"]) {
      ledger.saveThread(thread(id));
      for (const event of events) {
        ledger.append(id, "turn", event);
        if (id === "across") await ledger.commit();
      }
      await ledger.commit();
      assert.deepEqual(textsOf(shelf.ledger(), id), stored);
    }
  });
}

Deno.test("the ledger writes behind the stream, unasked", async () => {
  using shelf = new Shelf();
  const ledger = shelf.ledger();
  ledger.saveThread(thread("a"));
  ledger.append("a", "turn", chunk("words"));
  assert.deepEqual(shelf.files(), []);
  const reader = shelf.ledger();
  await until(() => textsOf(reader, "a").includes("words"));
});

Deno.test("a thread that is released before its batch is written is stored all the same", async () => {
  using shelf = new Shelf();
  const ledger = shelf.ledger();
  ledger.saveThread(thread("a"));
  ledger.append("a", "turn", chunk("words"));
  ledger.release("a");
  await ledger.commit();
  assert.deepEqual(textsOf(shelf.ledger(), "a"), ["words"]);
});

Deno.test("a commit syncs a batch that was written before it, and only once", async () => {
  using shelf = new Shelf();
  const ledger = shelf.ledger();
  ledger.saveThread(thread("a"));
  ledger.threads();
  const logSize = () => Deno.statSync(`${shelf.path}-wal`).size;
  const batched = logSize();
  await ledger.commit();
  const synced = logSize();
  await ledger.commit();
  assert.deepEqual([synced > batched, logSize()], [true, synced]);
});

const LIMITS = [
  { limits: { threads: 2 }, kept: [[], ["b1", "b2"], ["c1", "c2", "c3"]] },
  { limits: { eventsPerThread: 2 }, kept: [["a1"], ["b1", "b2"], ["c2", "c3"]] },
  { limits: { bytes: 4 * JSON.stringify(chunk("a1")).length }, kept: [[], ["b2"], ["c1", "c2", "c3"]] },
];
for (const { limits, kept } of LIMITS) {
  Deno.test(`the limit on ${Object.keys(limits)} drops the oldest events, and their thread stays listed`, async () => {
    using shelf = new Shelf();
    const ledger = shelf.ledger({ limits });
    const given = Object.entries({ a: ["a1"], b: ["b1", "b2"], c: ["c1", "c2", "c3"] });
    for (const [index, [id, texts]] of given.entries()) await store(ledger, thread(id, { updatedAt: index }), ...texts);
    for (const [index, [id, texts]] of given.entries()) {
      assert.deepEqual(textsOf(ledger, id), kept[index]);
      assert.equal(ledger.read(id).complete, kept[index].length === texts.length);
    }
    assert.deepEqual(ledger.threads().map(({ id }) => id), ["c", "b", "a"]);
  });
}

Deno.test("a raised limit holds for a process without the flag, until another is given", async () => {
  using shelf = new Shelf();
  const [raised, plain] = [shelf.ledger({ limits: { threads: 300 } }), shelf.ledger()];
  for (let index = 0; index < 250; index++) {
    raised.saveThread(thread(`t${index}`, { updatedAt: index }));
    raised.append(`t${index}`, "turn", chunk("words"));
  }
  await raised.commit();
  const keptAfterWrite = async (ledger) => {
    await store(ledger, thread("t249", { updatedAt: 249 }), "more");
    return plain.threads().filter(({ complete }) => complete).length;
  };
  assert.equal(await keptAfterWrite(plain), 250);
  assert.equal(await keptAfterWrite(shelf.ledger({ limits: { threads: 220 } })), 220);
  assert.equal(await keptAfterWrite(plain), 220);
});

Deno.test("an event larger than the whole ledger costs no other thread its events", async () => {
  using shelf = new Shelf();
  const ledger = shelf.ledger({ limits: { bytes: 1000 } });
  await store(ledger, thread("small"), "words");
  await store(ledger, thread("huge", { updatedAt: 2 }), "x".repeat(2000));
  assert.deepEqual([textsOf(ledger, "small"), ledger.read("huge")], [["words"], { complete: false, turns: [] }]);
});

Deno.test("the files stay bounded when 40 times the limit passes through", async () => {
  using shelf = new Shelf();
  const MIB = 2 ** 20;
  const ledger = shelf.ledger({ limits: { bytes: MIB } });
  for (let turn = 0; turn < 80; turn++) {
    await store(ledger, thread(`t${turn}`, { updatedAt: turn }), ...Array(10).fill("x".repeat(MIB / 20)));
    assert.ok(Deno.statSync(shelf.path).size < 2 * MIB);
    assert.ok(Deno.statSync(`${shelf.path}-wal`).size < 6 * MIB);
  }
  assert.equal(textsOf(ledger, "t79").length, 10);
});

Deno.test("past 10,000 threads, those that were never prompted are forgotten first", async () => {
  using shelf = new Shelf();
  const ledger = shelf.ledger();
  ledger.saveThread(thread("oldest", { title: "Titled", updatedAt: 0 }));
  for (let index = 1; index <= 10_000; index++) ledger.saveThread(thread(`t${index}`, { updatedAt: index }));
  await ledger.commit();
  assert.deepEqual(["oldest", "t1", "t2"].map((id) => ledger.thread(id)?.id), ["oldest", undefined, "t2"]);
});

Deno.test("threads of different gateways never mix, even under one id and key", async () => {
  using shelf = new Shelf();
  const [home, office] = ["ws://home", "ws://office"].map((gateway) => shelf.ledger({ gateway }));
  await store(home, thread("same", { title: "Home" }), "at home");
  assert.deepEqual([office.threads(), office.thread("same")], [[], undefined]);
  assert.equal(office.threadByKey(thread("same").key), undefined);
  await store(office, thread("same", { title: "Office" }), "at work");
  assert.deepEqual([textsOf(home, "same"), textsOf(office, "same")], [["at home"], ["at work"]]);
  await office.deleteThread("same");
  assert.deepEqual([home.thread("same").title, textsOf(home, "same"), office.threads()], ["Home", ["at home"], []]);
  assert.equal(shelf.sqlite().prepare("SELECT count(*) AS n FROM events").get().n, 1);
});

for (const secret of ["hunter2-token", 'quote"and\\slash', "123456", "offset"]) {
  Deno.test(`the secret ${secret} is masked, even when split between chunks, and the event stays whole`, async () => {
    using shelf = new Shelf();
    const ledger = shelf.ledger({ secrets: [secret] });
    ledger.saveThread(thread("a", { title: `Use ${secret}` }));
    ledger.append("a", "turn", chunk(secret.slice(0, 3), 123456));
    await ledger.commit();
    ledger.append("a", "turn", chunk(secret.slice(3), 123459));
    assert.deepEqual(ledger.read("a").turns[0].events, [chunk("***", 123456)]);
    assert.deepEqual([ledger.thread("a").title, shelf.warnings], ["Use ***", []]);
  });
}

for (const time of [1.5, -1, 1e30, NaN]) {
  Deno.test(`a gateway's time of ${time} is stored as one that a date can show`, async () => {
    using shelf = new Shelf();
    const ledger = shelf.ledger();
    await store(ledger, thread("a", { updatedAt: time }), "words");
    for (const stored of [ledger.threads()[0].updatedAt, ledger.read("a").turns[0].at]) {
      assert.match(new Date(stored).toISOString(), /^\d{4}-/);
    }
  });
}

Deno.test("only its owner can read the ledger, whatever the folder allows", needs("POSIX modes"), async () => {
  using shelf = new Shelf();
  await store(shelf.ledger(), thread("a"), "words");
  const modes = shelf.files().map((name) => Deno.statSync(`${shelf.directory}/${name}`).mode & 0o777);
  assert.deepEqual(modes, [0o600, 0o600, 0o600]);
});

Deno.test("a turn that two windows store is there once, with its own window's first event", async () => {
  using shelf = new Shelf();
  const [typing, watching, late] = [shelf.ledger(), shelf.ledger(), shelf.ledger()];
  for (const ledger of [typing, watching, late]) ledger.saveThread(thread("a"));
  const say = (text, step) => chunk(text, 0, { step });
  for (const event of [say("as typed", 0), say("one", 1)]) typing.append("a", "turn", event);
  await typing.commit();
  for (const ledger of [watching, late]) {
    ledger.putTurn("a", { id: "turn", at: 1, events: [say("as stored", 0), say("one", 1), say("two", 2)] });
    await ledger.commit();
  }
  typing.append("a", "turn", say("two", 2));
  await typing.commit();
  assert.deepEqual(textsOf(shelf.ledger(), "a"), ["as typed", "one", "two"]);
});

Deno.test("deleted turns are gone, written yet or not, and a new title outlasts a stale window's save", async () => {
  using shelf = new Shelf();
  const ledger = shelf.ledger();
  await store(ledger, thread("a", { title: "Old" }), "kept", "written");
  ledger.append("a", "late", chunk("unwritten"));
  ledger.renameThread("a", "New");
  await ledger.deleteTurns("a", ["late"]);
  await ledger.deleteTurns("a", [ledger.read("a").turns[1].id]);
  await store(shelf.ledger(), thread("a", { title: "Old" }));
  const reader = shelf.ledger();
  assert.deepEqual([textsOf(reader, "a"), reader.thread("a").title], [["kept"], "New"]);
});
