import assert from "node:assert/strict";
import * as fc from "fast-check";
import { changesOfPatchEnvelope, hunksOfUnifiedDiff } from "../../../src/gateway/tools/patches.ts";
import { toolResult } from "../../../src/gateway/tools/results.ts";
import { newReading, readSignal } from "../../../src/thread/reading.ts";
import { unseenOutput } from "../../../src/turn/text.ts";
import { assertDrawable, cases, damaged, damagedText } from "./damage.ts";

const DIFF =
  "--- f\n+++ f\n@@ -1,3 +1,3 @@\n a\n-b\n+c\n d\n@@ -20 +20,2 @@\n-e\n\\ No newline at end of file\n+e\n+f\n";
const ENVELOPE = "*** Begin Patch\n*** Add File: a\n+x\n*** Update File: b\n*** Move to: c\n@@ f()\n x\n-y\n+z\n" +
  "*** Delete File: d\n*** End Patch\n";

const text = [{ type: "text", text: "out" }];
const CALLS = [
  ["read", { path: "a", offset: 2, limit: 3 }, { content: [{ type: "image", data: "AA==", mimeType: "image/png" }] }],
  ["write", { path: "/a", content: "x" }, { content: text, details: { created: true, patch: DIFF } }],
  ["edit", { path: "a", edits: [{ oldText: "b", newText: "c" }] }, { content: text, details: { patch: DIFF } }],
  ["apply_patch", { input: ENVELOPE }, { content: text }],
  ["exec", { command: "ls", workdir: "b" }, { content: text, details: { exitCode: 3, exitSignal: "SIGINT" } }],
  ["web_fetch", { url: "https://a.test" }, { details: { status: "error", error: "No." } }],
  ["update_plan", { plan: [{ step: "One", status: "pending" }] }, { content: text }],
  ["project_edit", { path: "a", old_text: "b", new_text: "c" }, { content: text, details: { created: true } }],
  ["project_mcp", { server: "s", tool: "t", arguments: {} }, { content: text }],
  ["message", { action: "send", channel: "telegram", targets: [1, "a"], message: "Hi" }, { content: text }],
  ["cron", { action: "add", job: { schedule: { everyMs: 60_000 }, delivery: { to: 1 } } }, { content: text }],
  ["automations", { action: "update", id: "j", at: "2027-01-02T03:04:00Z", expr: "0 9 * * 1" }, { content: text }],
  ["dispatch_action", { args: { name: "read", "args.path": "a", input: { offset: 2 } } }, { content: text }],
  ["tool_call", { id: "openclaw:core:sessions_spawn", args: { task: "Go", label: "l" } }, {
    details: { status: "accepted", childSessionKey: "k", runId: "r" },
  }],
].map(([name, input, result]) => ({ name, input, result }));

Deno.test("fuzz: damaged tool calls and results draw only valid updates", () => {
  const holds = ({ name, input, result }, root) => {
    const reading = newReading({ gateway: root, editor: root }, true);
    assertDrawable([
      { is: "tool_start", id: "t", name: typeof name === "string" ? name : "unknown", input },
      { is: "tool_result", id: "t", result: toolResult.parse(result), isError: false },
    ].flatMap((signal) => readSignal(reading, signal)));
  };
  return fc.assert(fc.property(damaged(CALLS), fc.constantFrom("/work", "C:\\work", ""), holds), cases(1000));
});

/** Each line of a hunk has to stand in the patch, after its sign. */
function assertTakenFrom(patch, hunks) {
  for (const line of hunks.flatMap(({ oldText, newText }) => `${oldText}\n${newText}`.split("\n"))) {
    assert.ok(patch.includes(line), `"${line}" is made up`);
  }
}

Deno.test("fuzz: a damaged patch gives only its own lines, at places that can exist", () => {
  const holds = (patch) => {
    const hunks = hunksOfUnifiedDiff(patch);
    assertTakenFrom(patch, [...hunks, ...changesOfPatchEnvelope(patch).flatMap((change) => change.hunks)]);
    for (const { line } of hunks) assert.ok(line === undefined || (Number.isInteger(line) && line >= 1), `${line}`);
  };
  return fc.assert(fc.property(damagedText([DIFF, ENVELOPE]), holds), cases(1000));
});

Deno.test("fuzz: growing output shows each word once, however its white space changes", () => {
  const word = fc.constantFrom("a", "b", "ab");
  const space = fc.constantFrom(" ", "\n", "\n\n", "\r\n");
  const holds = (parts, shownCount) => {
    const shown = parts.slice(0, shownCount).map(([each, before]) => each + before).join("");
    const output = parts.map(([each, , after]) => each + after).join("");
    assert.deepEqual((shown + unseenOutput(shown, output)).match(/\S+/g), parts.map(([each]) => each));
  };
  const parts = fc.array(fc.tuple(word, space, space), { minLength: 1 });
  return fc.assert(fc.property(parts, fc.nat(10), holds), cases(500));
});
