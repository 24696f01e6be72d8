import assert from "node:assert/strict";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Database } from "../../../src/ledger/sqlite.ts";
import { run } from "../../../harness/run.ts";
import { Subprocess } from "../../../harness/subprocess.ts";
import { until } from "../../../harness/until.ts";
import { chunk, Shelf, store, textsOf, thread } from "./shelf.ts";
import { IS_WINDOWS, needs } from "../../support/system.ts";

const WRITER = fileURLToPath(new URL("writer.ts", import.meta.url));
const writer = (shelf, id, turns) => [Deno.execPath(), "run", "-qA", WRITER, shelf.directory, id, String(turns)];

/** Checks that the file is sound and the thread has whole turns from the first on, and gives their number. */
function wholeTurns(shelf, id) {
  const { turns } = shelf.ledger().read(id);
  for (const [index, { events }] of turns.entries()) {
    assert.deepEqual([parseInt(events[0].text), events[0].text.length, events.length], [index, 20_000, 2]);
  }
  assert.equal(shelf.sqlite().prepare("PRAGMA integrity_check").get().integrity_check, "ok");
  assert.deepEqual(shelf.warnings, []);
  return turns.length;
}

function overwrite(path, offset, bytes) {
  using file = Deno.openSync(path, { write: true });
  file.seekSync(offset, Deno.SeekMode.Start);
  file.writeSync(Uint8Array.from(bytes));
}

function assertSaidOnce(shelf, pattern) {
  assert.equal(shelf.warnings.length, 1, shelf.warnings.join("\n"));
  assert.match(shelf.warnings[0], pattern);
}

Deno.test("processes that create and write one ledger at once lose nothing", async () => {
  using shelf = new Shelf();
  const ids = ["a", "b", "c", "d", "e"];
  const results = await Promise.all(ids.map((id) => run(writer(shelf, id, 30))));
  for (const { code, stderr } of results) assert.deepEqual([code, /Cannot|damaged/.test(stderr)], [0, false], stderr);
  assert.deepEqual(ids.map((id) => wholeTurns(shelf, id)), ids.map(() => 30));
});

Deno.test("SIGKILL while writing loses no committed turn, and tears none", async () => {
  using shelf = new Shelf();
  for (const turns of [1, 20, 120]) {
    let printed = "";
    const process = new Subprocess(writer(shelf, `after ${turns}`, Infinity), {}, (text) => printed += text);
    const committed = () => printed.split("\n").length - 1;
    await until(() => committed() >= turns).finally(() => process.kill("SIGKILL"));
    assert.deepEqual(await process.exited, IS_WINDOWS ? { code: 1, signal: null } : { code: null, signal: "SIGKILL" });
    assert.ok(wholeTurns(shelf, `after ${turns}`) >= committed());
  }
});

Deno.test(
  "a full disk is reported once, stops nothing, and leaves what was stored",
  needs("POSIX processes"),
  async () => {
    using shelf = new Shelf();
    // The system refuses every write past this size, as it does on a full disk.
    const limited = ["sh", "-c", 'trap "" XFSZ; ulimit -f 1000; exec "$@"', "sh"];
    const { code, stdout, stderr } = await run([...limited, ...writer(shelf, "a", 100)]);
    assert.deepEqual([code, stdout.trim().split("\n").length], [0, 100], stderr);
    assert.match(stderr, /^Cannot use .*ledger\.sqlite: .*The conversation goes on.*\n$/);
    const kept = wholeTurns(shelf, "a");
    assert.ok(kept > 0 && kept < 100, `${kept} turns`);
  },
);

const UNWRITABLE = [
  // Permissions do not bind root. SQLite opens a file read-only whose header has a later write version.
  { state: "read-only", spoil: (path) => overwrite(path, 18, [3]), said: /readonly/, readable: ["old words"] },
  {
    state: "from a newer release",
    spoil: (path) => overwrite(path, 63, [99]),
    said: /newer claw-acp \(format 99\).*left untouched.*Update claw-acp/,
    readable: [],
  },
];
for (const { state, spoil, said, readable } of UNWRITABLE) {
  Deno.test(`a ledger that is ${state} is reported once and left as it is`, async () => {
    using shelf = new Shelf();
    await shelf.written();
    spoil(shelf.path);
    const before = Deno.readFileSync(shelf.path);
    const ledger = shelf.ledger();
    for (const text of ["one", "two"]) await store(ledger, thread("new"), text);
    assert.deepEqual([ledger.thread("new"), textsOf(ledger, "old")], [thread("new"), readable]);
    ledger.close();
    assertSaidOnce(shelf, said);
    assert.deepEqual(Deno.readFileSync(shelf.path), before);
  });
}

Deno.test("a running bridge stops writing a ledger that a newer release has migrated", async () => {
  using shelf = new Shelf();
  const ledger = shelf.ledger();
  await store(ledger, thread("a"), "before");
  const newer = shelf.sqlite();
  newer.exec("PRAGMA user_version = 99");
  await store(ledger, thread("a"), "after");
  assert.equal(newer.prepare("SELECT count(*) AS n FROM events").get().n, 1);
  assertSaidOnce(shelf, /newer claw-acp/);
});

Deno.test("migrations run from the file's version on, and all or none", () => {
  using shelf = new Shelf();
  const [first, second] = ["CREATE TABLE t (a); INSERT INTO t VALUES (1)", "ALTER TABLE t ADD b DEFAULT 2"];
  new Database(shelf.path, [first], 0).close();
  assert.throws(() => new Database(shelf.path, [first, second, "nonsense"], 0), /syntax error/);
  using db = new Database(shelf.path, [first, second], 0);
  assert.deepEqual({ ...db.get("SELECT * FROM t, pragma_user_version") }, { a: 1, b: 2, user_version: 2 });
});

Deno.test("a locked ledger is reported once, still reads, and catches up when the lock ends", async () => {
  using shelf = new Shelf();
  await shelf.written();
  const [ledger, other] = [shelf.ledger(), shelf.sqlite()];
  other.exec("BEGIN IMMEDIATE");
  for (const text of ["one", "two"]) await store(ledger, thread("new"), text);
  assert.deepEqual(textsOf(ledger, "old"), ["old words"]);
  await ledger.deleteThread("old");
  assert.deepEqual([ledger.thread("old"), ledger.threads()], [undefined, []]);
  assertSaidOnce(shelf, /holds the ledger locked/);

  other.exec("ROLLBACK");
  const reader = shelf.ledger();
  await until(() => reader.thread("new"));
  assert.deepEqual([textsOf(reader, "new"), reader.thread("old")], [["one", "two"], undefined]);
});

Deno.test("what waits for a lock is bounded, and a thread that loses events to that is incomplete", async () => {
  using shelf = new Shelf();
  await shelf.written();
  const [ledger, other] = [shelf.ledger(), shelf.sqlite()];
  other.exec("BEGIN IMMEDIATE");
  const storing = store(ledger, thread("new"), ...Array(2001).fill("words"));
  other.exec("ROLLBACK");
  await storing;
  assert.deepEqual(ledger.read("new"), { complete: false, turns: [] });
});

Deno.test("a lock that keeps readers out is waited for, and reported if it stays", async () => {
  using shelf = new Shelf();
  await shelf.written();
  const other = shelf.sqlite();
  other.exec("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE");
  await shelf.ledger().ready();
  assertSaidOnce(shelf, /holds the ledger locked/);

  const ledger = shelf.ledger();
  const ready = ledger.ready();
  other.close();
  await ready;
  assert.deepEqual([textsOf(ledger, "old"), shelf.warnings.length], [["old words"], 1]);
});

const DAMAGE = {
  "is no database": (path) => Deno.writeTextFileSync(path, "not a database\n".repeat(100)),
  "is cut short": (path) => Deno.truncateSync(path, 10_000),
  "has its tables overwritten": (path) => overwrite(path, 8192, Array(Deno.statSync(path).size - 8192).fill(0xff)),
  "has an event that is no JSON": (path) =>
    overwrite(path, String.fromCharCode(...Deno.readFileSync(path)).indexOf("old words"), [0x22]),
};
for (const [damage, spoil] of Object.entries(DAMAGE)) {
  Deno.test(`a ledger that ${damage} is set aside as it is, and two bridges share the new one`, async () => {
    using shelf = new Shelf();
    await shelf.written();
    spoil(shelf.path);
    const damaged = Deno.readFileSync(shelf.path);
    const [first, second] = [shelf.ledger(), shelf.ledger()];
    await second.ready();
    assert.deepEqual(textsOf(first, "old"), []);
    await store(second, thread("second"), "two");
    await store(first, thread("first"), "one");
    assert.deepEqual([textsOf(second, "first"), textsOf(first, "second")], [["one"], ["two"]]);
    assertSaidOnce(shelf, /damaged/);
    // Windows renames no file that the other bridge has open.
    const kept = IS_WINDOWS && shelf.files().includes("ledger-2.sqlite") ? /^ledger\.sqlite$/ : /damaged-\d+$/;
    const [aside, ...more] = shelf.files().filter((name) => kept.test(name));
    assert.deepEqual([Deno.readFileSync(join(shelf.directory, aside)), more], [damaged, []]);
    assert.ok(shelf.warnings[0].includes(aside));
  });
}

Deno.test(
  "a turn goes on in a file that replaced its own, and overwrites nothing there",
  needs("removal of open files"),
  async () => {
    using shelf = new Shelf();
    const ledger = shelf.ledger();
    ledger.saveThread(thread("running"));
    ledger.append("running", "turn", chunk("Half"));
    await ledger.commit();
    for (const name of shelf.files()) Deno.removeSync(join(shelf.directory, name));
    const other = shelf.ledger();
    await store(other, thread("other"), "untouched");

    ledger.append("running", "turn", chunk(" and half", 4));
    await ledger.commit();
    assert.deepEqual([textsOf(other, "other"), textsOf(other, "running")], [["untouched"], ["Half and half"]]);
    assert.equal(other.read("running").complete, false);
  },
);

Deno.test(
  "a released thread is forgotten, so only one that was opened again goes on in a new file",
  needs("removal of open files"),
  async () => {
    using shelf = new Shelf();
    const ledger = shelf.ledger();
    const ids = ["closed", "reopened"];
    for (const id of ids) {
      ledger.saveThread(thread(id));
      ledger.release(id);
    }
    await store(ledger, thread("reopened"));
    for (const name of shelf.files()) Deno.removeSync(join(shelf.directory, name));
    for (const id of ids) ledger.append(id, "turn", chunk("later"));
    await ledger.commit();
    assert.deepEqual(ledger.threads().map(({ id }) => id), ["reopened"]);
  },
);
