import assert from "node:assert/strict";
import * as fc from "fast-check";
import { importedThreadOf } from "../../../src/cli/openclaw_thread.ts";
import { readTurns } from "../../../src/ledger/events.ts";
import { importThread } from "../../../src/ledger/import.ts";
import { readOpenClawLedger } from "../../../src/ledger/openclaw_ledger.ts";
import { openLedger } from "../../../src/ledger/schema.ts";
import { threadsOf } from "../../../src/ledger/threads.ts";
import { Workbench } from "../../../harness/mod.ts";
import { assertDrawable, cases, damaged } from "./damage.ts";

const chunk = (kind, content) => ({ sessionUpdate: `${kind}_chunk`, content });
const UPDATES = [
  chunk("user_message", { type: "text", text: "[Working directory: ~]\n\nGo." }),
  chunk("user_message", { type: "resource", resource: { uri: "file:///a", text: "a" } }),
  chunk("agent_thought", { type: "text", text: "Hm." }),
  { sessionUpdate: "tool_call", toolCallId: "t", title: "edit: a", kind: "edit", locations: [{ path: "/a", line: 1 }] },
  {
    sessionUpdate: "tool_call_update",
    toolCallId: "t",
    status: "completed",
    rawOutput: { output: "ok", exitCode: 0 },
    content: [{ type: "diff", path: "/a", oldText: "a", newText: "b" }],
  },
  { sessionUpdate: "plan", entries: [{ content: "One", status: "pending" }] },
  chunk("agent_message", { type: "text", text: "Done." }),
];

const thread = (sessionId) => ({
  sessionId,
  sessionKey: `agent:main:acp-bridge:${sessionId}`,
  cwd: "/work",
  complete: true,
  createdAt: 1,
  updatedAt: 2,
  events: UPDATES.map((update) => ({ at: 1, runId: "run", update })),
});

Deno.test("fuzz: a damaged thread is imported in valid form or left out, and its neighbour is whole", async () => {
  await using bench = new Workbench();
  using cleanup = new DisposableStack();
  const db = cleanup.adopt(openLedger(bench.folder("ledger"), 0), (opened) => opened.close());
  let imports = 0;
  const imported = async (sessions) => {
    const gateway = `ws://gateway-${++imports}`;
    const path = bench.file("event-ledger.json", JSON.stringify({ version: 1, sessions }));
    const { threads } = await readOpenClawLedger(path, bench.root);
    for (const each of threads) db.transaction(() => importThread(db, gateway, importedThreadOf(each), String));
    return new Map(threadsOf(db, gateway).map(({ id }) => [id, readTurns(db, gateway, id)]));
  };
  const neighbour = thread("neighbour");
  const whole = (await imported({ neighbour })).get("neighbour");
  assert.equal(whole[0].events.length, 7);
  const holds = async (broken) => {
    const threads = await imported({ broken, neighbour });
    assert.deepEqual(threads.get("neighbour"), whole);
    for (const { events } of [...threads.values()].flat()) assertDrawable(events);
  };
  await fc.assert(fc.asyncProperty(damaged([thread("broken")], 6), holds), cases(150));
});
