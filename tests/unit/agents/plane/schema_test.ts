import assert from "node:assert/strict";
import { Workbench } from "../../../../harness/mod.ts";
import { MIGRATIONS, openPlaneDatabase } from "../../../../src/agents/plane/schema.ts";
import { Database } from "../../../../src/ledger/sqlite.ts";

/** The rows of `query`, after `insert` has run on a database of an earlier format. */
async function migrated(format: number, insert: [string, ...string[]], query: string) {
  await using bench = new Workbench();
  {
    using old = new Database(`${bench.root}/agents.sqlite`, MIGRATIONS.slice(0, format), 0);
    old.run(...insert);
  }
  using database = openPlaneDatabase(bench.root);
  assert.equal(database.get("PRAGMA user_version").user_version, 3);
  return database.all(query).map(({ json }) => JSON.parse(json));
}

Deno.test("an agents database of format 1 keeps its events", async () => {
  const note = { type: "note", text: "kept" };
  const insert = ["INSERT INTO acp_events (at, json) VALUES (1, ?)", JSON.stringify(note)];
  assert.deepEqual(await migrated(1, insert, "SELECT json FROM acp_events"), [note]);
});

const post = (text, more) => ({ type: "post", text, operationId: text, ...more });
const RESTORE = { type: "restore" };
const OUTBOUNDS = [
  ["no pieces", { reference: "r", pieces: [] }, { reference: "r", backlog: [] }],
  ["only a restore", { pieces: [RESTORE] }, { backlog: [], restoring: true }],
  ["posts around a restore", { pieces: [RESTORE, post("<\u2060a", { asks: 4 }), post("<\u2060z"), post('"b"')] }, {
    sending: { kind: "answer", text: "<\u2060a", operationId: "<\u2060a", asks: 4 },
    backlog: [{ kind: "answer", text: "<z" }, { kind: "answer", text: '"b"' }],
    restoring: true,
  }],
  ["a later shape", { backlog: [{ kind: "reply", text: "a" }] }, { backlog: [{ kind: "reply", text: "a" }] }],
];
for (const [what, before, after] of OUTBOUNDS) {
  Deno.test(`a checkpoint with ${what} is migrated from either format, apart from the others`, async () => {
    const sql = "INSERT INTO acp_delivery_checkpoint (conversation, outbound) VALUES ('a', ?), ('b', ?)";
    const insert = [sql, JSON.stringify(before), JSON.stringify({ pieces: [post("other")] })];
    const query = "SELECT outbound AS json FROM acp_delivery_checkpoint WHERE conversation = 'a'";
    for (const format of [1, 2]) assert.deepEqual(await migrated(format, insert, query), [after]);
  });
}

Deno.test("a command's digest gains the session of its reply", async () => {
  const sql = "INSERT INTO acp_idempotency VALUES ('cli:k', ?, 1), ('cli-request:k', ?, 1)";
  const insert = [sql, '{"result":{"sessionId":"s"}}', '{"result":"123"}'];
  assert.deepEqual(await migrated(2, insert, "SELECT result AS json FROM acp_idempotency ORDER BY rowid"), [
    { result: { sessionId: "s" } },
    { result: { digest: "123", sessionId: "s" } },
  ]);
});
