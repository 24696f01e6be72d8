import assert from "node:assert/strict";
import { Guard } from "../../../src/tool-host/guard.ts";
import { claimNodeKey } from "../../../src/tool-host/node_key.ts";
import { Workbench } from "../../../harness/mod.ts";

const NODE = "a".repeat(64);
const KEY = "agent:main:ours";
const OFFERED = ["editor_read_file", "editor_write_file"];

function guard() {
  const made = new Guard(NODE, KEY);
  made.runBegun("run");
  return made;
}

const CALLS = [
  ["a tool that our run started", {}, {}, ["editor_read_file"]],
  ["that tool under our node's prefix", { name: `${"a".repeat(32)}_editor_read_file` }, {}, ["editor_read_file"]],
  ["another window's tool of the same name", { name: `node_${"1".repeat(27)}_editor_read_file` }, {}, []],
  ["another client's run in our session", { runId: "theirs" }, {}, []],
  ["a start that names no run", { runId: undefined }, {}, []],
  ["another session, or a subagent, with our call's id", {}, { sessionKey: "agent:main:subagent:x" }, []],
  ["our session key with an unknown id", {}, { callId: "forged" }, []],
  ["a call without an id", {}, { callId: undefined }, []],
  ["the id of one of the gateway's own tools", { name: "read" }, {}, []],
  ["the id of the wrapper", { name: "tool_call" }, {}, []],
  ["a name that only begins like ours", { name: `${"a".repeat(32)}_editor_` }, {}, []],
];
for (const [what, start, call, served] of CALLS) {
  Deno.test(`Guard ${served.length ? "serves" : "refuses"} ${what}`, () => {
    const tested = guard();
    tested.toolStarted({ runId: "run", callId: "c", name: "editor_read_file", ...start });
    assert.deepEqual(tested.claimCall({ callId: "c", sessionKey: KEY, ...call }, OFFERED), served);
  });
}

Deno.test("Guard serves a call once, even if its start is repeated, and not after its end", () => {
  const tested = guard();
  const start = (callId) => tested.toolStarted({ runId: "run", callId, name: "editor_read_file" });
  const claim = (callId) => tested.claimCall({ callId, sessionKey: KEY }, OFFERED).length;
  start("a");
  assert.deepEqual([claim("a"), claim("a")], [1, 0]);
  start("a");
  start("b");
  tested.toolEnded("b");
  assert.deepEqual([claim("a"), claim("b")], [0, 0]);
});

Deno.test("Guard knows a long name that the gateway has prefixed and cut", () => {
  const tested = guard();
  const long = "server_".padEnd(60, "x");
  tested.toolStarted({ runId: "run", callId: "c", name: `${"a".repeat(32)}_${long}`.slice(0, 64) });
  assert.deepEqual(tested.claimCall({ callId: "c", sessionKey: KEY }, [...OFFERED, long]), [long]);
});

Deno.test("Guard runs a command once, and only one that our user allowed in our run", () => {
  const tested = guard();
  tested.commandAllowed({ id: "ours", runId: "run" });
  tested.commandAllowed({ id: "theirs", runId: "other" });
  const claims = [["ours", "agent:main:other"], ["theirs", KEY], ["allowed elsewhere", KEY], [undefined, KEY], [
    "ours",
    KEY,
  ], ["ours", KEY]];
  assert.deepEqual(claims.map((claim) => tested.claimCommand(...claim)), [false, false, false, false, true, false]);
});

Deno.test("Guard plans a command only while an exec of ours is open", () => {
  const tested = guard();
  tested.toolStarted({ runId: "other", callId: "theirs", name: "exec" });
  assert.equal(tested.mayPlanCommand(KEY), false);
  tested.toolStarted({ runId: "run", callId: "ours", name: "exec" });
  assert.deepEqual([tested.mayPlanCommand(KEY), tested.mayPlanCommand("agent:main:other")], [true, false]);
  tested.toolEnded("ours");
  assert.equal(tested.mayPlanCommand(KEY), false);
});

Deno.test("claimNodeKey() gives each holder its own key, and uses a freed one again", async () => {
  await using bench = new Workbench();
  const first = claimNodeKey(bench.root, "pool");
  using second = claimNodeKey(bench.root, "pool");
  assert.notEqual(second.stem, first.stem);
  first[Symbol.dispose]();
  using third = claimNodeKey(bench.root, "pool");
  assert.equal(third.stem, first.stem);
});
