import assert from "node:assert/strict";
import { setImmediate as settle } from "node:timers/promises";
import * as fc from "fast-check";
import { Plane } from "../../../../src/agents/plane/plane.ts";
import { openPlaneDatabase } from "../../../../src/agents/plane/schema.ts";
import { RUN_TRANSITIONS, SESSION_TRANSITIONS } from "../../../../src/agents/plane/records.ts";
import { Store } from "../../../../src/agents/plane/store.ts";
import { Failure, maskSecrets } from "../../../../src/common/errors.ts";
import { isEnding } from "../../../../src/turn/events.ts";
import { Workbench } from "../../../../harness/mod.ts";
import { FakeRuntime, Machine, MOVES } from "./fake_runtime.ts";

const TRANSITIONS = [
  "session creating>idle creating>error idle>running idle>closed running>idle running>cancelling running>error",
  "session cancelling>idle cancelling>error error>idle error>closed",
  "run queued>running queued>cancelled running>completed running>failed running>cancelled",
].flatMap((line) => {
  const [kind, ...moves] = line.split(" ");
  return moves.map((move) => `${kind} ${move}`);
}).sort();

/** The database itself records what happens to it, so nothing in the code under test can hide a change. */
const AUDIT = [
  "CREATE TEMP TABLE moves (move TEXT)",
  "CREATE TEMP TABLE bound (session_id TEXT)",
  "CREATE TEMP TRIGGER binds AFTER INSERT ON acp_bindings BEGIN INSERT INTO bound VALUES (new.session_id); END",
  ...["session", "run"].map((kind) =>
    `CREATE TEMP TRIGGER ${kind}_moves AFTER UPDATE OF state ON acp_${kind}s
     BEGIN INSERT INTO moves VALUES ('${kind} ' || old.state || '>' || new.state); END`
  ),
];

class WriteRefused extends Error {}

/** One database through many lives of a server. */
class World {
  readonly machine = new Machine();
  /** Every command so far, with its reply if it got one. */
  readonly commands = [];
  now = 0;
  #events = [];
  #life;

  constructor(readonly db, private readonly root: string, private readonly settings = {}) {
    db.exec(...AUDIT);
    // Waiting for the disk would only make this slow.
    const transaction = db.transaction.bind(db);
    db.transaction = (work) => transaction(work);
    this.restart();
  }

  get plane(): Plane {
    return this.#life.plane;
  }

  get runtime(): FakeRuntime {
    return this.#life.runtime;
  }

  /** After `writes` more statements, even within a transaction, the server dies or has one write refused. */
  arm(writes: number, fatal: boolean): void {
    Object.assign(this.#life, { fuse: writes, fatal });
  }

  restart(writes = Infinity): void {
    if (this.#life) this.#kill(this.#life);
    const life = this.#life = { runtime: new FakeRuntime(this.machine), fuse: writes, fatal: true, dead: false };
    const run = (...args) => {
      const blown = life.fuse-- === 0;
      if (blown && life.fatal) this.#kill(life);
      if (blown || life.dead) throw new WriteRefused();
      return this.db.run(...args);
    };
    const db = new Proxy(this.db, { get: (db, name) => name === "run" ? run : db[name].bind(db) });
    const config = {
      defaultAgent: "a",
      agents: new Map([["a", { command: ["a"], env: {} }]]),
      workspaceRoots: [this.root],
      ...{ maxConcurrentSessions: 3, bindings: [], agentTtlMs: 10, threadIdleMs: 20, threadMaxAgeMs: 50 },
      ...{ permissionMode: "approve-reads", nonInteractivePermissions: "fail" },
      ...this.settings,
    };
    const store = new Store(db, (text) => text, () => this.now);
    this.attempt(() => life.plane = new Plane({ store, runtime: life.runtime, config, log() {} }));
    if (life.dead) return this.restart();
    assert.deepEqual([...this.machine.processes], [], "no orphan stays");
    assert.deepEqual(this.db.all("SELECT id FROM acp_runs WHERE state = 'running'"), []);
  }

  /** Gives undefined for what was refused, or cut short. */
  attempt(work) {
    try {
      return { reply: work() };
    } catch (error) {
      if (!(error instanceof Failure || error instanceof WriteRefused)) throw error;
    }
  }

  issue(command): void {
    const before = this.#contents();
    const answered = this.attempt(() => this.plane[command.verb](command.key, ...command.args));
    if (!answered || command.answered) assert.deepEqual(this.#contents(), before, "it leaves no trace");
    if (command.answered) assert.deepEqual(answered, command.answered, "a retry gets the first reply");
    command.answered = answered;
  }

  async settle(): Promise<void> {
    await settle();
    if (this.#life.dead) this.restart();
    this.#check();
  }

  #kill(life): void {
    life.dead = true;
    life.runtime.freeze();
  }

  #contents() {
    return ["sessions", "runs", "bindings", "events", "idempotency"].map((name) =>
      this.db.all(`SELECT * FROM acp_${name}`)
    );
  }

  #check(): void {
    const [sessions, runs, bindings, events] = this.#contents();
    for (const { move } of this.db.all("SELECT DISTINCT move FROM moves")) assert.ok(TRANSITIONS.includes(move), move);

    for (const { session_id } of bindings) {
      assert.ok(sessions.some(({ id, state }) => id === session_id && state !== "closed"), "a binding is valid");
    }

    for (const { id, state } of sessions) {
      const own = runs.filter((run) => run.session_id === id);
      const count = (wanted) => own.filter((run) => run.state === wanted).length;
      assert.ok(state in SESSION_TRANSITIONS);
      assert.equal(count("running"), Number(state === "running" || state === "cancelling"), "its state is true");
      if (state === "closed") assert.equal(count("queued"), 0);
      const queued = own.map(({ prompt }) => prompt);
      const heard = this.machine.prompts.filter((prompt) => queued.includes(prompt));
      assert.deepEqual(heard, queued.filter((prompt) => heard.includes(prompt)), "in order, and once");
    }

    const bound = this.db.all("SELECT session_id FROM bound").map((row) => row.session_id);
    for (const { verb, key, args: [request], answered } of this.commands) {
      const enqueues = verb === "prompt" || (verb === "spawn" && request.task);
      assert.equal(runs.filter(({ prompt }) => prompt === key).length, Number(Boolean(enqueues && answered)));
      if (verb !== "spawn") continue;
      const made = sessions.filter(({ label }) => label === key).map(({ id }) => id);
      assert.deepEqual(made, answered ? [answered.reply.sessionId] : [], "a spawn is whole, and once");
      if (answered && request.binding) assert.ok(bound.includes(made[0]));
    }

    assert.deepEqual(events.slice(0, this.#events.length), this.#events, "events are only appended");
    this.#events = events;
    for (const { id, state, reply_to } of runs) {
      const own = events.filter(({ run_id }) => run_id === id).map((row) => ({ ...row, ...JSON.parse(row.json) }));
      const endings = own.filter(isEnding).map(({ type }) => type);
      assert.deepEqual(endings, ["queued", "running"].includes(state) ? [] : [`turn_${state}`], "events tell its end");
      if (!reply_to) continue;
      const told = own.filter((event) => event.conversation === reply_to && (event.ending || isEnding(event)));
      assert.equal(told.length, endings.length, "whoever asked is told once");
      const said = own.map(({ type, text }) => type === "text_delta" ? text : "").join("");
      if (told[0]?.ending) assert.equal(told[0].answer, said);
    }
  }
}

const pick = fc.nat(5);
const chat = fc.constantFrom("chat-1", "chat-2", "chat-3");
const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 });
const binding = fc.record({ conversation: chat, kind: fc.constantFrom("manual", "temporary") });
const mode = maybe(fc.constantFrom("run", "persistent"));
const step = (weight, is, fields = {}) => ({ weight, arbitrary: fc.record({ is: fc.constant(is), ...fields }) });

const STEP = fc.oneof(
  step(4, "spawn", { task: fc.boolean(), mode, replyTo: maybe(chat), binding: maybe(binding), resume: fc.nat(20) }),
  step(6, "prompt", { pick, replyTo: maybe(chat) }),
  step(2, "cancel", { pick }),
  step(1, "close", { pick }),
  step(1, "bind", { pick, binding }),
  step(1, "unbind", { chat }),
  step(1, "answerFromChat", { chat, answer: fc.constantFrom("once", "always", "deny") }),
  step(3, "retry", { pick }),
  step(14, "move", { pick, move: fc.constantFrom(...MOVES) }),
  step(1, "time", { ms: fc.nat(30) }),
  step(3, "fault", { writes: fc.nat(8), fatal: fc.boolean() }),
  step(1, "crash", { writes: fc.nat(8) }),
);

function take(world: World, step): void {
  const among = (all) => all.at(-1 - step.pick % Math.max(all.length, 1));
  const sessions = world.db.all("SELECT id FROM acp_sessions ORDER BY state != 'closed', rowid").map(({ id }) => id);
  const key = `key-${world.commands.length}`;
  const session = among(sessions.slice(-3)) ?? "none";
  const { is, task, mode, replyTo, binding } = step;
  const args = {
    spawn: [{
      task: task ? key : undefined,
      label: key,
      mode,
      replyTo,
      binding,
      resumeSessionId: sessions[step.resume],
    }],
    prompt: [session, key, replyTo],
    cancel: [session],
    close: [session],
    bind: [session, binding],
    unbind: [step.chat],
    answerFromChat: [step.chat, step.answer],
  }[is];
  if (args) {
    world.commands.push({ verb: is, key, args });
    world.issue(world.commands.at(-1));
  }
  if (is === "retry" && world.commands.length > 0) world.issue(among(world.commands));
  if (is === "move" && world.runtime.busy.length > 0) world.runtime.move(among(world.runtime.busy), step.move);
  if (is === "fault") world.arm(step.writes, step.fatal);
  if (is === "crash") world.restart(step.writes);
  if (is === "time") {
    world.now += step.ms;
    world.attempt(() => world.plane.sweep());
  }
}

async function letAgentsFinish(world: World): Promise<void> {
  world.plane.sweep();
  await world.settle();
  while (world.runtime.busy.length > 0) {
    world.runtime.move(world.runtime.busy[0], "finish");
    await world.settle();
  }
}

Deno.test("the invariants hold through random commands, crashes and refused writes", async () => {
  await using bench = new Workbench();
  const seen = new Set();
  let worlds = 0;
  const property = fc.asyncProperty(fc.array(STEP, { maxLength: 80, size: "max" }), async (steps) => {
    using db = openPlaneDatabase(bench.folder(`state-${worlds++}`));
    const world = new World(db, bench.project);
    for (const each of steps) {
      take(world, each);
      await world.settle();
    }

    world.arm(Infinity, false);
    await letAgentsFinish(world);
    assert.deepEqual(
      db.all("SELECT prompt FROM acp_runs WHERE state IN ('queued', 'running')"),
      [],
      "nothing is stuck",
    );
    for (const { sessionId } of world.plane.status()) world.plane.close(`end-${sessionId}`, sessionId);
    await letAgentsFinish(world);
    assert.deepEqual([world.plane.status(), [...world.machine.processes]], [[], []], "all can be closed");
    for (const { move } of db.all("SELECT DISTINCT move FROM moves")) seen.add(move);
  });
  await fc.assert(property, { seed: Number(Deno.env.get("SEED") ?? 7), numRuns: Number(Deno.env.get("RUNS") ?? 120) });
  assert.deepEqual([...seen].sort(), TRANSITIONS, "the steps reach every transition");
});

const EXPIRIES = [
  { rule: "ends when idle", running: false, ms: 20, reason: /idle too long/ },
  { rule: "is not idle during a long run", running: true, ms: 49, reason: /^$/ },
  { rule: "ends when too old, even during a run", running: true, ms: 50, reason: /too old/ },
  {
    rule: "may be set never to end",
    ms: 1e12,
    reason: /^$/,
    settings: { threadIdleMs: Infinity, threadMaxAgeMs: Infinity },
  },
];
for (const { rule, running, ms, reason, settings } of EXPIRIES) {
  Deno.test(`a temporary binding ${rule}`, async () => {
    await using bench = new Workbench();
    using db = openPlaneDatabase(bench.folder("state"));
    const world = new World(db, bench.project, settings);
    const binding = { conversation: "chat", kind: "temporary" } as const;
    const { sessionId } = world.plane.spawn("key", { task: running ? "task" : undefined, binding });
    await world.settle();
    world.runtime.move(sessionId, "finish");
    await world.settle();
    world.now += ms;
    world.plane.sweep();
    const reasons = world.plane.store.eventsFor("chat", 0).map(({ event }) => "reason" in event ? event.reason : "");
    assert.match(reasons.join(""), reason);
    await letAgentsFinish(world);
  });
}

Deno.test("at the limit the longest idle session makes room, and its chat is told", async () => {
  await using bench = new Workbench();
  using db = openPlaneDatabase(bench.folder("state"));
  const world = new World(db, bench.project);
  const spawn = async (label, kind, task?) => {
    world.now++;
    const { sessionId } = world.plane.spawn(label, { label, task, binding: { conversation: label, kind } });
    await world.settle();
    world.runtime.move(sessionId, "finish");
    await world.settle();
    return world.plane.status().map((each) => each.label).join();
  };
  await spawn("configured", "configured");
  await spawn("older", "manual");
  await spawn("newer", "manual");
  assert.equal(await spawn("busy", "manual", "one"), "configured,newer,busy");
  assert.match(world.plane.store.eventsFor("older", 0).at(-1).event.reason, /has made room.*Its id is/);
  assert.equal(await spawn("busy too", "manual", "two"), "configured,busy,busy too");
  await assert.rejects(spawn("refused", "manual"), /3 sessions are open/);

  const stopping = world.plane.stop();
  assert.match(world.plane.store.eventsFor("busy", 0).at(-1).event.text, /server is stopping/);
  await stopping;
});

Deno.test("the code's tables hold exactly these transitions", () => {
  const moves = Object.entries({ session: SESSION_TRANSITIONS, run: RUN_TRANSITIONS }).flatMap(([kind, table]) =>
    Object.entries(table).flatMap(([from, targets]) => targets.map((to) => `${kind} ${from}>${to}`))
  );
  assert.deepEqual(moves.sort(), TRANSITIONS);
});

Deno.test("the store", async (t) => {
  await using bench = new Workbench();
  using db = openPlaneDatabase(bench.project);
  const store = new Store(db, (text) => maskSecrets(text, ['pass"word', "123456"]));
  const stored = (conversation) => store.eventsFor(conversation, 0).map(({ event }) => event);

  await t.step("masks secrets in an event's text, and leaves its numbers", () => {
    store.append({ conversation: "a" }, { type: "tool_progress", id: "t", offset: 123456, text: 'pass"word 123456' });
    assert.deepEqual(stored("a"), [{ type: "tool_progress", id: "t", offset: 123456, text: "*** ***" }]);
  });

  await t.step("undoes a failed command within a transaction that goes on", () => {
    const note = (text) => store.append({ conversation: "b" }, { type: "note", text });
    store.atomically(() => {
      assert.throws(() => store.once("key", () => [note("undone"), assert.fail()]));
      note("kept");
    });
    assert.deepEqual(stored("b"), [{ type: "note", text: "kept" }]);
  });

  await t.step("refuses a transition that is not in the table, and any change to an event", () => {
    store.addSession({ id: "s", agentId: "a", mode: "run", cwd: "/", label: null, agentSessionId: null });
    assert.throws(() => store.moveSession("s", "running"), /cannot become running/);
    assert.throws(() => db.run("DELETE FROM acp_events"), /append only/);
    assert.throws(() => db.run("UPDATE acp_events SET json = ''"), /append only/);
  });
});
