import assert from "node:assert/strict";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { freePort, until, Workbench } from "../../harness/mod.ts";
import { foreign, jsonOf, SECRET } from "../support/openclaw_ledger.ts";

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
    const { stdout } = await bench.run(["ledger", "export", "--offline", id]);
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
