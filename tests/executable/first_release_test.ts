/** What was written against the first release still works, and what it stored opens whole. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { gunzipSync } from "node:zlib";
import { freePort, Workbench } from "../../harness/mod.ts";
import { Retention } from "../../src/agents/plane/retention.ts";
import { openPlaneDatabase } from "../../src/agents/plane/schema.ts";
import { Store } from "../../src/agents/plane/store.ts";
import { EXECUTABLE } from "../../scripts/project.ts";
import { publicInterfaceOf } from "../support/public_interface.ts";

const fixture = (name) => new URL(`../fixtures/release-1/${name}`, import.meta.url);
const expected = (name) => JSON.parse(Deno.readTextFileSync(fixture(`${name}.json`)));

function unpackState(bench): string {
  const directory = bench.folder("state");
  for (const name of ["ledger.sqlite", "ledger.sqlite-wal", "agents.sqlite"]) {
    Deno.writeFileSync(join(directory, name), gunzipSync(Deno.readFileSync(fixture(`${name}.gz`))), { mode: 0o600 });
  }
  return directory;
}

/** A later release may add fields, but may not add, drop or change anything else. */
function assertKept(actual, before): void {
  const known = (value, model) => {
    if (Array.isArray(value)) return value.map((each, at) => known(each, model?.[at]));
    if (!value || !model || typeof value !== "object" || typeof model !== "object") return value;
    return Object.fromEntries(Object.keys(model).map((field) => [field, known(value[field], model[field])]));
  };
  assert.deepEqual(known(actual, before), before);
}

Deno.test("the first release's ledger lists and exports as it did", async () => {
  await using bench = new Workbench();
  const directory = unpackState(bench);
  const ledger = async (...args) => {
    const { code, stdout, stderr } = await bench.run(["ledger", ...args, "--ledger-dir", directory, "--json"]);
    assert.deepEqual([code, stderr], [0, ""]);
    return JSON.parse(stdout);
  };
  assertKept(await ledger("list"), expected("list"));
  for (const thread of expected("export")) assertKept(await ledger("export", thread.id), thread);
});

Deno.test("the first release's threads load as they did while the gateway is away", async () => {
  await using bench = new Workbench();
  const directory = unpackState(bench);
  // Threads are stored by their gateway's address, and anything may be listening at the recorded one.
  const url = `ws://127.0.0.1:${freePort()}`;
  const db = new DatabaseSync(join(directory, "ledger.sqlite"));
  db.prepare("UPDATE threads SET gateway = ?").run(url);
  db.close();

  const { clientCapabilities, updates } = expected("replay");
  const editor = bench.editor({ url, auth: ["--token", "unused-token"], args: ["--ledger-dir", directory] });
  await editor.initialize(clientCapabilities);
  // Notices that the gateway is away are no part of the stored thread.
  const stored = (all) => all.filter(({ title }) => !/^(The gateway cannot be reached|Lost the gateway)/.test(title));
  await Promise.all(
    expected("list").map(async ({ id: sessionId, cwd }) => {
      await editor.request("session/load", { sessionId, cwd, mcpServers: [] });
      assertKept(stored(editor.updates(sessionId)), stored(updates[sessionId]));
    }),
  );
});

Deno.test("the first release's agents database has every session, run and event", async () => {
  await using bench = new Workbench();
  using db = openPlaneDatabase(unpackState(bench));
  const store = new Store(db, (text) => text);
  const sessions = expected("agents");
  const read = sessions.map(({ session, runs }) => ({
    session: store.session(session.id),
    runs: runs.map(({ run }) => ({ run: store.run(run.id), events: store.eventsOfRun(run.id) })),
  }));
  assertKept(read, sessions);
  assert.deepEqual(store.openSessions().map(({ label }) => label), ["review"]);
});

Deno.test("the first release's closed sessions are pruned only after a full time from the upgrade", async () => {
  await using bench = new Workbench();
  using db = openPlaneDatabase(unpackState(bench));
  let now = Date.UTC(2100, 0);
  const store = new Store(db, (text) => text, () => now);
  const closed = store.closedSessions().map(({ id }) => id);
  assert.ok(closed.length > 0);
  const retention = new Retention(store, 1000);
  assert.deepEqual(retention.prune(), []);
  now += 1000;
  assert.deepEqual(retention.prune().sort(), closed.sort());
  assert.deepEqual([db.all("PRAGMA foreign_key_check"), store.openSessions().length], [[], 1]);
});

Deno.test("the first release's commands, flags, exit statuses and JSON fields are all still there", async () => {
  const promised = new Set(Deno.readTextFileSync(fixture("interface.txt")).trim().split("\n"));
  assert.ok(promised.has("run --approve VALUE"));
  assert.deepEqual([...promised.difference(new Set(await publicInterfaceOf(EXECUTABLE)))], []);
});
