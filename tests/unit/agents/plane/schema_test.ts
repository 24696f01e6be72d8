import assert from "node:assert/strict";
import { openPlaneDatabase } from "../../../../src/agents/plane/schema.ts";

Deno.test("an agents database of format 1 becomes format 2, and keeps its events", () => {
  const directory = Deno.makeTempDirSync();
  try {
    {
      // The two formats have the same tables.
      using old = openPlaneDatabase(directory);
      old.run("INSERT INTO acp_events (at, json) VALUES (1, ?)", '{"type":"note","text":"kept"}');
      old.exec("PRAGMA user_version = 1");
    }
    using database = openPlaneDatabase(directory);
    assert.equal(database.get<{ user_version: number }>("PRAGMA user_version")?.user_version, 2);
    assert.equal(database.get<{ text: string }>("SELECT json ->> 'text' AS text FROM acp_events")?.text, "kept");
  } finally {
    Deno.removeSync(directory, { recursive: true });
  }
});
