import assert from "node:assert/strict";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { importedThreadOf } from "../../../src/cli/openclaw_thread.ts";
import { threadMarkdown } from "../../../src/cli/output/thread_markdown.ts";
import { importThread } from "../../../src/ledger/import.ts";
import { ledgerForCommand } from "../../../src/ledger/ledger_file.ts";
import { readOpenClawLedger } from "../../../src/ledger/openclaw_ledger.ts";
import { freePort, until, Workbench } from "../../../harness/mod.ts";
import { GATEWAY, Shelf } from "./shelf.ts";

const SECRET = "the-gateway-token";
const said = (sessionUpdate, text) => ({ sessionUpdate, content: { type: "text", text } });

const foreign = (sessionId) => ({
  sessionId,
  sessionKey: `agent:main:acp-bridge:${sessionId}`,
  cwd: "/project",
  complete: true,
  createdAt: 1,
  updatedAt: 2,
  events: [
    said("user_message_chunk", "Read it"),
    { sessionUpdate: "tool_call", toolCallId: "t", title: "read: a.txt", kind: "read", status: "in_progress" },
    { sessionUpdate: "tool_call_update", toolCallId: "t", status: "completed" },
    said("agent_message_chunk", "It says "),
    said("agent_message_chunk", SECRET),
    { sessionUpdate: "usage_update", used: 1, size: 2 },
  ].map((update, index) => ({ seq: index + 1, at: 1, runId: "run", update })),
});

const jsonOf = (...threads) =>
  JSON.stringify({ version: 1, sessions: Object.fromEntries(threads.map((each) => [each.sessionId, each])) }, null, 2);

/** Gives the connection, still open, so that what it wrote is only in the log. */
function writeSqlite(path, ...threads) {
  const db = new DatabaseSync(path);
  db.exec(`PRAGMA journal_mode = WAL;
    CREATE TABLE acp_replay_sessions (session_id, session_key, cwd, complete, created_at, updated_at);
    CREATE TABLE acp_replay_events (session_id, seq, at, run_id, update_json)`);
  for (const { sessionId, sessionKey, cwd, createdAt, updatedAt, events } of threads) {
    db.prepare("INSERT INTO acp_replay_sessions VALUES (?, ?, ?, 1, ?, ?)").run(
      sessionId,
      sessionKey,
      cwd,
      createdAt,
      updatedAt,
    );
    for (const { seq, at, runId, update } of events) {
      db.prepare("INSERT INTO acp_replay_events VALUES (?, ?, ?, ?, ?)").run(
        sessionId,
        seq,
        at,
        runId,
        JSON.stringify(update),
      );
    }
  }
  return db;
}

const snapshot = (folder) =>
  Object.fromEntries([...Deno.readDirSync(folder)].map(({ name }) => [name, Deno.readFileSync(join(folder, name))]));

const listed = async (bench) => JSON.parse((await bench.run(["ledger", "list", "--json"])).stdout);

Deno.test("ledger import takes both forms once, beside an active writer, and changes none of their files", async () => {
  await using bench = new Workbench();
  bench.file("home/.openclaw/openclaw.json", `{ gateway: { port: 4321, auth: { token: "${SECRET}" } } }`);
  bench.file("home/.openclaw/acp/event-ledger.json", `\ufeff${jsonOf(foreign("json")).replaceAll("\n", "\r\n")}`);
  const folders = ["acp", "state"].map((name) => bench.folder(`home/.openclaw/${name}`));
  using writer = writeSqlite(join(folders[1], "openclaw.sqlite"), foreign("sqlite"));
  writer.exec("BEGIN IMMEDIATE; DELETE FROM acp_replay_events");
  const before = folders.map(snapshot);

  for (const fresh of [1, 0]) {
    const { code, stdout, stderr } = await bench.run(["ledger", "import"]);
    assert.deepEqual([code, stdout.match(/\d+ of \d+/g)], [0, [`${fresh} of 1`, `${fresh} of 1`]], stderr);
  }
  assert.deepEqual(folders.map(snapshot), before);
  for (const id of ["json", "sqlite"]) {
    const { stdout } = await bench.run(["ledger", "export", id]);
    assert.match(stdout, /^# Read it\n[^]*ws:\/\/127.0.0.1:4321/);
    assert.equal(stdout.split("## User\n\n")[1], "Read it\n\n## Agent\n\n**read: a.txt**\n\nIt says ***\n");
  }

  const link = join(bench.project, "link.sqlite");
  Deno.symlinkSync(join(folders[1], "openclaw.sqlite"), link);
  await bench.run(["ledger", "import", link, "--url", "wss://office.example"]);
  const office = (await listed(bench)).filter(({ gateway }) => gateway === "wss://office.example");
  assert.deepEqual(office.map(({ id }) => id), ["sqlite"]);
});

Deno.test("the first start imports, and later starts do not", async () => {
  await using bench = new Workbench();
  const port = freePort();
  bench.file("home/.openclaw/openclaw.json", `{ gateway: { port: ${port}, auth: { token: "${SECRET}" } } }`);
  const abandoned = bench.folder(`home/.local/state/claw-acp/import-${crypto.randomUUID()}`);
  Deno.utimeSync(abandoned, 0, 0);
  for (const id of ["first", "second"]) {
    bench.file("home/.openclaw/acp/event-ledger.json", jsonOf(foreign(id)));
    await using editor = bench.editor();
    await editor.initialize();
    await until(async () => (await listed(bench)).length > 0);
  }
  assert.deepEqual((await listed(bench)).map(({ id, gateway }) => [id, gateway]), [[
    "first",
    `ws://127.0.0.1:${port}`,
  ]]);
  assert.throws(() => Deno.statSync(abandoned), Deno.errors.NotFound);
});

Deno.test("a half-written JSON file is read again", async () => {
  using shelf = new Shelf();
  const [path, text] = [join(shelf.directory, "event-ledger.json"), jsonOf(foreign("a"))];
  Deno.writeTextFileSync(path, text.slice(0, 200));
  const reading = readOpenClawLedger(path, shelf.directory);
  Deno.writeTextFileSync(path, text);
  assert.deepEqual((await reading).threads.map(({ sessionId }) => sessionId), ["a"]);
});

Deno.test("ledger import names what is wrong with its file", async () => {
  await using bench = new Workbench();
  const cases = [
    ["missing.json", 2, /There is no ledger of openclaw acp at/],
    [bench.file("other.json", '{"version":2,"sessions":{}}'), 2, /is not a version 1 ledger/],
    [bench.file("cut.json", '{"version":1,"sess'), 1, /neither SQLite nor whole JSON/],
    [bench.file("cut.sqlite", "SQLite format 3\0 and no more"), 1, /Cannot read .*not a database/],
  ];
  await Promise.all(cases.map(async ([path, status, message], index) => {
    const { code, stderr } = await bench.run(["ledger", "import", path], { home: `home${index}` });
    assert.equal(code, status, stderr);
    assert.match(stderr, message);
  }));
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
