import assert from "node:assert/strict";
import { escapesReadOnly } from "../../../../src/gateway/tools/unguarded.ts";

const CALLS = [
  ["sessions_send", { message: "Write it for me." }, true],
  ["automations", { action: "add" }, true],
  ["automations", { action: "list" }, false],
  ["message", undefined, true],
  ["sessions_spawn", { task: "Look." }, false],
  ["sessions_spawn", { task: "Look.", runtime: "acp" }, true],
  ["write", { path: "a" }, false],
];

for (const [name, input, escapes] of CALLS) {
  Deno.test(`${name} ${JSON.stringify(input)} is ${escapes ? "not " : ""}covered by the read-only mode`, () => {
    assert.equal(escapesReadOnly({ name, title: name, kind: "other", input }), escapes);
  });
}
