import assert from "node:assert/strict";
import { MIGRATIONS, openPlaneDatabase } from "../../../../src/agents/plane/schema.ts";
import { Database } from "../../../../src/ledger/sqlite.ts";

Deno.test("an agents database of format 1 becomes format 2, and keeps its events", () => {
  const directory = Deno.makeTempDirSync();
  try {
    {
      using old = new Database(`${directory}/agents.sqlite`, MIGRATIONS.slice(0, 1), 0);
      old.run("INSERT INTO acp_events (at, json) VALUES (1, ?)", '{"type":"note","text":"kept"}');
    }
    using database = openPlaneDatabase(directory);
    assert.equal(database.get<{ user_version: number }>("PRAGMA user_version")?.user_version, 2);
    assert.equal(database.get<{ text: string }>("SELECT json ->> 'text' AS text FROM acp_events")?.text, "kept");
  } finally {
    Deno.removeSync(directory, { recursive: true });
  }
});
