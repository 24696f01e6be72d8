import assert from "node:assert/strict";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { Workbench } from "../../../harness/mod.ts";
import { Database } from "../../../src/ledger/sqlite.ts";

const [NORMAL, FULL] = [1, 2];

Deno.test("transactions prepare no statement again, and each is still as durable as it asks to be", async () => {
  await using workbench = new Workbench();
  using db = new Database(join(workbench.folder("state"), "test.sqlite"), ["CREATE TABLE notes (text)"], 0);
  const levelOf = (durable) => db.transaction(() => db.get("PRAGMA synchronous").synchronous, { durable });
  assert.deepEqual([true, false].map(levelOf), [FULL, NORMAL]);
  const { prepare } = DatabaseSync.prototype;
  const prepared = [];
  using restore = new DisposableStack();
  restore.defer(() => DatabaseSync.prototype.prepare = prepare);
  DatabaseSync.prototype.prepare = function (sql) {
    prepared.push(sql);
    return prepare.call(this, sql);
  };
  assert.deepEqual([true, false, false, true].map(levelOf), [FULL, NORMAL, NORMAL, FULL]);
  db.all("SELECT text FROM notes");
  assert.deepEqual(prepared, ["SELECT text FROM notes"]);
});
