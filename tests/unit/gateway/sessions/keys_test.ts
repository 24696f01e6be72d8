import assert from "node:assert/strict";
import { canonicalKey, keyForThread, keyInEvents, resumesRuns } from "../../../../src/gateway/sessions/keys.ts";

const hello = (sessionDefaults = {}, version = "2026.9.6", scopes = ["operator.admin"]) => (
  { server: { version }, auth: { scopes }, snapshot: { sessionDefaults } }
);

const KEYS = [
  [" Nightly ", {}, "agent:main:nightly", "agent:main:nightly"],
  ["main", { defaultAgentId: "ops", mainKey: "home" }, "agent:ops:home", "agent:ops:home"],
  ["global", {}, "global", "global"],
  ["global", { scope: "global" }, "agent:main:main", "global"],
  ["agent:ops:main", { scope: "global" }, "agent:ops:main", "global"],
  ["agent:ops:notes", { scope: "global" }, "agent:ops:notes", "agent:ops:notes"],
];
for (const [given, defaults, canonical, inEvents] of KEYS) {
  Deno.test(`"${given}" under ${JSON.stringify(defaults)} is ${canonical}, and ${inEvents} in events`, () => {
    const key = canonicalKey(given, hello(defaults));
    assert.deepEqual([key, keyInEvents(key, hello(defaults))], [canonical, inEvents]);
  });
}

Deno.test("a thread gets an acp: key only where that gives it a folder", () => {
  const keyOn = (version, scopes?) => keyForThread("t", "main", hello({}, version, scopes));
  assert.deepEqual(
    [keyOn("2026.6.11"), keyOn("2026.7.35"), keyOn("2026.7.35", ["operator.write"]), keyOn("2026.8.2")],
    ["agent:main:acp:t", "agent:main:acp:t", "agent:main:acp-bridge:t", "agent:main:acp-bridge:t"],
  );
});

Deno.test("the key says whether a run is resumed after a restart", () => {
  const kinds = ["acp-bridge:t", "main", "acp:t", "subagent:t", "cron:t"];
  assert.deepEqual(kinds.filter((kind) => resumesRuns(`agent:main:${kind}`)), ["acp-bridge:t", "main"]);
});
