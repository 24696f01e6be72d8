import assert from "node:assert/strict";
import * as fc from "fast-check";
import { storedRows } from "../../../src/gateway/turns/rows.ts";
import { splitTurns } from "../../../src/gateway/turns/stored_turns.ts";
import { toLastPrompt, toPrompts, toStart, Transcript } from "../../../src/thread/transcript.ts";
import { UsageMeter } from "../../../src/thread/usage.ts";

/** A session that others write to, and what has been downloaded of it. */
class Session {
  rows = [];
  downloaded = 0;
  sessionId = "first";
  listener;
  #ids = 0;
  readonly transcript = new Transcript({
    call: (_method, { limit }) => {
      const messages = structuredClone(this.rows.slice(-limit));
      this.downloaded += messages.length;
      return Promise.resolve({ messages });
    },
    listen: (listener) => this.listener = listener,
  }, { key: "key" });

  add(role: string) {
    const id = `${++this.#ids}`;
    const usage = { input: 10, cost: { total: 1 } };
    const own = role === "user" ? { idempotencyKey: `${id}:user` } : { stopReason: "stop", usage };
    this.rows.push({ role, content: id, timestamp: this.#ids, ...own, __openclaw: { id, seq: this.rows.length + 1 } });
  }

  turns(count: number) {
    while (count-- > 0) for (const role of ["user", "assistant"]) this.add(role);
  }

  /** A turn whose rows are announced, with their text cut. `meanwhile` happens during its run. */
  announcedTurn({ isShown = true, meanwhile = (_: Session) => {} } = {}): string {
    const id = `${this.#ids + 1}`;
    this.add("user");
    this.announce();
    meanwhile(this);
    this.add("assistant");
    this.rows.at(-1).__openclaw.runId = id;
    this.announce();
    if (isShown) this.transcript.noteShown(id);
    return id;
  }

  announce() {
    const message = { ...this.rows.at(-1), content: "cut" };
    const payload = { sessionKey: "key", messageSeq: this.rows.length, message };
    this.listener.onEvent({ event: "session.message", payload });
  }

  async news(reach) {
    return (await this.transcript.readNews(reach, { rowCount: this.rows.length, sessionId: this.sessionId })).turns;
  }

  /** It has these turns, which have been read. */
  static async followed(turns: number): Promise<Session> {
    const session = new Session();
    session.transcript.follow();
    session.turns(turns);
    if (turns > 0) await session.news(toStart);
    return Object.assign(session, { downloaded: 0 });
  }
}

const CHANGES = {
  turn: (session) => session.turns(1),
  manyTurns: (session) => session.turns(40),
  prompt: (session) => session.add("user"),
  markSteer: ({ rows }) => rows.at(-1)?.role === "user" && (rows.at(-1).__openclaw.steerTargetRunId = "run"),
  rewind: ({ rows }) => rows.splice(rows.findLastIndex(({ role }) => role === "user")),
  reset: ({ rows }) => rows.splice(0),
};

Deno.test("Transcript gives what the gateway has, whatever has happened between its reads", async () => {
  const step = fc.record({
    changes: fc.array(fc.constantFrom(...Object.keys(CHANGES)), { maxLength: 3 }),
    isWhole: fc.boolean(),
    isCounted: fc.boolean(),
  });
  const holds = async (steps) => {
    const session = new Session();
    for (const { changes, isWhole, isCounted } of steps) {
      for (const name of changes) CHANGES[name](session);
      const truth = splitTurns(storedRows.parse(session.rows));
      const { turns } = await session.transcript.read(
        isWhole ? toStart : toLastPrompt,
        isCounted ? session.rows.length : undefined,
      );
      assert.deepEqual(isWhole ? turns : turns.at(-1)?.rows, isWhole ? truth : truth.at(-1)?.rows);
    }
  };
  await fc.assert(fc.asyncProperty(fc.array(step, { maxLength: 8 }), holds), { seed: 23, numRuns: 150 });
});

Deno.test("Transcript downloads little but what is new, also in another process", async () => {
  const session = new Session();
  session.turns(200);
  const { stretch } = await session.transcript.readAll();
  session.turns(1);
  await session.transcript.read(toLastPrompt, session.rows.length);
  assert.equal(session.downloaded, 404);

  const later = Object.assign(new Session(), { rows: session.rows });
  assert.equal((await later.transcript.readAll(JSON.parse(JSON.stringify(stretch)))).turns.length, 201);
  assert.ok(later.downloaded <= 10);
});

for (const turns of [0, 3]) {
  Deno.test(`Transcript downloads a turn that was shown only when its text is needed, after ${turns} others`, async () => {
    const session = await Session.followed(turns);
    let [reach, id] = [toStart, ""];
    for (let count = 0; count < 5; count++) {
      id = session.announcedTurn();
      for (const _ of ["at its end", "again"]) assert.equal((await session.news(reach)).at(-1).id, id);
      reach = toPrompts(id);
    }
    assert.equal(session.downloaded, 0);

    session.announcedTurn({ isShown: false });
    const truth = splitTurns(storedRows.parse(session.rows));
    assert.deepEqual(await session.news(reach), truth.slice(-2));
    assert.equal(session.downloaded, 4);
    session.announcedTurn();
    await session.news(toLastPrompt);
    assert.deepEqual((await session.transcript.readAll()).turns, splitTurns(storedRows.parse(session.rows)));
  });
}

Deno.test("Transcript does not download the answer of a turn that it read midway, until that is needed", async () => {
  const session = await Session.followed(1);
  session.add("user");
  session.announce();
  await session.news(toLastPrompt);
  session.downloaded = 0;
  session.add("assistant");
  session.rows.at(-1).__openclaw.runId = "3";
  session.announce();
  session.transcript.noteShown("3");
  assert.equal((await session.news(toPrompts("3"))).at(-1).rows.length, 1);
  assert.equal(session.downloaded, 0);
  assert.equal((await session.transcript.rowsOf("3"))[0].content[0].text, "4");
});

const collapsed = { event: "sessions.changed", payload: { sessionKey: "key", phase: "message" } };
const during = (act) => (session) =>
  session.announcedTurn({ meanwhile: () => (session.add("assistant"), act(session)) });
const DOUBTS = {
  "an unannounced turn before it": (session) => (session.turns(1), session.announcedTurn()),
  "an unannounced row after it": (session) => (session.announcedTurn(), session.add("user")),
  "another's row in its midst": during((session) => session.announce()),
  "rows that are told of together": during((session) => session.listener.onEvent(collapsed)),
  "an outage": during((session) => session.listener.onOffline()),
  "another branch of the same length": (session) => (session.sessionId = "second", session.announcedTurn()),
};
for (const [name, play] of Object.entries(DOUBTS)) {
  Deno.test(`Transcript downloads a turn that was shown, given ${name}`, async () => {
    const session = await Session.followed(1);
    play(session);
    assert.deepEqual(await session.news(toStart), splitTurns(storedRows.parse(session.rows)));
  });
}

Deno.test("UsageMeter counts each answer once, keeps what a rewind took, and gives no cost that it cannot know", () => {
  const session = new Session();
  session.turns(3);
  const rows = storedRows.parse(session.rows);
  const [whole, resumed, attached] = [new UsageMeter(), new UsageMeter({ at: 4, costUsd: 2 }), new UsageMeter()];
  for (const seen of [rows, rows.slice(0, 4), rows.slice(0, 2)]) whole.take(seen, true);
  for (const meter of [resumed, attached]) meter.take(rows.slice(3), false);
  assert.deepEqual([whole, resumed, attached].map(({ usage }) => usage.costUsd), [3, 3, undefined]);
});

Deno.test("a compaction in the midst of a run stays in its turn, and one between turns stands alone", () => {
  const compaction = (id) => ({ role: "system", __openclaw: { id, kind: "compaction" } });
  const session = new Session();
  session.turns(2);
  const [first, answer, second, last] = session.rows;
  const turns = splitTurns(storedRows.parse([first, compaction("a"), answer, compaction("b"), second, last]));
  assert.deepEqual(turns.map(({ id, rows }) => [id, rows.length]), [["1", 2], ["b", 1], ["3", 1]]);
});

Deno.test("UsageMeter sees a gap between its reads, and a later recount makes up for it", () => {
  const session = new Session();
  session.turns(5);
  const [rows, meter] = [storedRows.parse(session.rows), new UsageMeter()];
  meter.take(rows.slice(0, 2), true);
  assert.deepEqual([rows.slice(1), rows.slice(8)].map((window) => meter.leavesGap(window)), [false, true]);
  meter.take(rows.slice(8), false);
  const reopened = new UsageMeter(meter.spent);
  reopened.take(rows, true);
  assert.equal(reopened.usage.costUsd, 5);
});

Deno.test("Transcript reads an answer again until its files are attached", async () => {
  const session = new Session();
  session.turns(2);
  session.rows[3].content = "MEDIA: /tmp/a.png";
  session.add("user");
  await session.transcript.read(toStart);
  session.rows[3].content = "Attached.";
  const { rows } = await session.transcript.turn("3");
  assert.equal(rows[0].content[0].text, "Attached.");
});
