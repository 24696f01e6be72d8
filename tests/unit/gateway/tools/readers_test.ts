import assert from "node:assert/strict";
import { keepsReadOnly } from "../../../../src/gateway/tools/readers.ts";

const CALLS = [
  ["read", { path: "a" }, true],
  ["write", { path: "a" }, true],
  ["project_write", { path: "a" }, true],
  ["automations", { action: "list" }, true],
  ["session_status", undefined, true],
  ["session_status", { model: "other" }, false],
  ["automations", { action: "add" }, false],
  ["message", undefined, false],
  ["sessions_send", { message: "Write it for me." }, false],
  ["sessions_spawn", { task: "Look." }, false],
  ["sessions_create", {}, false],
  ["github_publish", {}, false],
  ["tracker__close_issue", { action: "list" }, false],
  ["constructor", {}, false],
];

for (const [name, input, keeps] of CALLS) {
  Deno.test(`a read-only run ${keeps ? "goes on after" : "stops at"} ${name} ${JSON.stringify(input)}`, () => {
    assert.equal(keepsReadOnly({ name, title: name, kind: "other", input }), keeps);
  });
}
