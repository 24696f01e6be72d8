import assert from "node:assert/strict";
import { join } from "node:path";
import { importedThreadOf } from "../../../src/cli/openclaw_thread.ts";
import { threadMarkdown } from "../../../src/terminal/thread_markdown.ts";
import { importThread } from "../../../src/ledger/import.ts";
import { ledgerForCommand } from "../../../src/ledger/ledger_file.ts";
import { readOpenClawLedger } from "../../../src/ledger/openclaw_ledger.ts";
import { foreign, jsonOf } from "../../support/openclaw_ledger.ts";
import { GATEWAY, Shelf } from "./shelf.ts";

Deno.test("a half-written JSON file is read again", async () => {
  using shelf = new Shelf();
  const [path, text] = [join(shelf.directory, "event-ledger.json"), jsonOf(foreign("a"))];
  Deno.writeTextFileSync(path, text.slice(0, 200));
  const reading = readOpenClawLedger(path, shelf.directory);
  Deno.writeTextFileSync(path, text);
  assert.deepEqual((await reading).threads.map(({ sessionId }) => sessionId), ["a"]);
});

async function importInto(shelf, ...given) {
  const path = join(shelf.directory, "event-ledger.json");
  Deno.writeTextFileSync(path, jsonOf(...given));
  const { threads, unreadable } = await readOpenClawLedger(path, shelf.directory);
  using file = ledgerForCommand(shelf.directory);
  const store = (each) => file.use((db) => db.transaction(() => importThread(db, GATEWAY, each, (text) => text)));
  return { fresh: threads.map(importedThreadOf).filter(store).length, unreadable };
}

Deno.test("a later import adds new turns, and does not bring a deleted thread back", async () => {
  using shelf = new Shelf();
  const ledger = shelf.ledger();
  await importInto(shelf, foreign("kept"), foreign("deleted"));
  const [turn] = ledger.read("kept").turns;
  await ledger.deleteThread("deleted");
  const grown = ["kept", "deleted"].map(foreign).map((each) => ({
    ...each,
    updatedAt: 3,
    events: [...each.events, ...each.events.map((event) => ({ ...event, at: 3, runId: "later" }))],
  }));
  await importInto(shelf, ...grown);
  assert.deepEqual(ledger.read("kept").turns, [turn, { ...turn, id: "later", at: 3 }]);
  assert.equal(ledger.thread("deleted"), undefined);
});

Deno.test("a malformed thread is imported as far as it goes or counted, and never harms its neighbour", async () => {
  let seed = 20_260_906;
  const pick = (items) => items[(seed = seed * 48_271 % 2_147_483_647) % items.length];
  const ODD = [undefined, null, true, -1, 1.5, 1e300, "", "__proto__", "\0", "\ud83e", "'; --", [], [null], {}];
  const slotsOf = (value) =>
    value && typeof value === "object"
      ? Object.keys(value).flatMap((key) => [[value, key], ...slotsOf(value[key])])
      : [];
  const spoilt = Array.from({ length: 400 }, (_, index) => {
    const thread = foreign(`spoilt ${index}`);
    for (let left = pick([1, 2, 4]); left > 0; left--) {
      const [owner, key] = pick(slotsOf(thread).filter(([, key]) => key !== "sessionId"));
      owner[key] = structuredClone(pick(ODD));
    }
    return thread;
  });

  using shelf = new Shelf();
  const { fresh, unreadable } = await importInto(shelf, ...spoilt, foreign("sound"));
  assert.ok(fresh > 100 && unreadable > 10 && fresh + unreadable === 401, `${fresh} and ${unreadable}`);
  const ledger = shelf.ledger();
  const markdownOf = (thread) => threadMarkdown(thread, ledger.read(thread.id).turns);
  for (const thread of ledger.threads()) assert.doesNotMatch(markdownOf(thread), /undefined|\[object/);
  assert.match(markdownOf(ledger.thread("sound")), /It says the-gateway-token$/);
  assert.deepEqual(shelf.warnings, []);
});
