import assert from "node:assert/strict";
import * as fc from "fast-check";
import { splitTurns, storedRows } from "../../../src/gateway/turns/rows.ts";
import { toLastPrompt, toStart, Transcript } from "../../../src/thread/transcript.ts";
import { UsageMeter } from "../../../src/thread/usage.ts";

/** A session that others write to, and what has been downloaded of it. */
class Session {
  rows = [];
  downloaded = 0;
  #ids = 0;
  readonly transcript = new Transcript({
    call: (_method, { limit }) => {
      const messages = structuredClone(this.rows.slice(-limit));
      this.downloaded += messages.length;
      return Promise.resolve({ messages });
    },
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
