import assert from "node:assert/strict";
import { describeCall, planOf } from "../../../../src/gateway/tools/calls.ts";
import { unwrapCall } from "../../../../src/gateway/tools/tool_search.ts";
import { outcomeOf, toolResult } from "../../../../src/gateway/tools/results.ts";

const envelope = (...lines) => ({ input: ["*** Begin Patch", ...lines, "*** End Patch"].join("\n") });
const asJson = (value) => JSON.parse(JSON.stringify(value));

const TITLES = [
  ["read", { path: "src/a.ts", offset: 10, limit: 31 }, "Read src/a.ts (10–40)", "read"],
  ["read", { file_path: "/p/a.ts", offset: 10 }, "Read a.ts (from 10)", "read"],
  ["read", { path: "../pp/a.ts" }, "Read /pp/a.ts", "read"],
  ["read", "not an object", "Read", "read"],
  ["write", { path: "~/a" }, "Write ~/a", "edit"],
  ["exec", { command: "ls |\n  wc" }, "ls |\n  wc", "execute"],
  ["process", { action: "poll" }, "Background command (poll)", "execute"],
  ["web_search", { query: "deno\n2" }, "Search the web for deno 2", "search"],
  ["grep", { pattern: "😀".repeat(121) }, `Search for ${"😀".repeat(120)}…`, "search"],
  ["web_fetch", { url: "https://example.com" }, "Fetch https://example.com", "fetch"],
  ["apply_patch", envelope("*** Delete File: a"), "Delete a", "delete"],
  ["apply_patch", envelope("*** Update File: a", "*** Move to: b", "*** Delete File: c"), "Patch a → b, c", "edit"],
  ["canvas", { action: "navigate", url: "/a" }, "canvas navigate /a", "other"],
  ["message", { action: "send", message: "x".repeat(200) }, `Send a message: ${"x".repeat(104)}…`, "other"],
  ["constructor", {}, "constructor", "other"],
];
for (const [name, input, title, kind] of TITLES) {
  Deno.test(`describeCall() titles ${name} as ${JSON.stringify(title).slice(0, 40)}`, () => {
    const call = describeCall(name, input, "/p");
    assert.deepEqual([call.title, call.kind], [title, kind]);
  });
}

const DETAILS = [
  ["a read's line", "read", { path: "a", offset: 3 }, "/p", { locations: [{ path: "/p/a", line: 3 }] }],
  ["a path on Windows", "read", { path: "a/b" }, "C:\\p", { locations: [{ path: "C:\\p\\a\\b" }] }],
  ["no place under an unknown folder", "read", { path: "a" }, "", { locations: [] }],
  ["a command's folder", "exec", { command: "ls", workdir: "d" }, "/p", { command: { line: "ls", cwd: "/p/d" } }],
  ["no old text for a write", "write", { path: "a", content: "x" }, "/p", { diffs: [{ path: "/p/a", newText: "x" }] }],
  ["an edit in its short form", "edit", { path: "a", oldText: "x", newText: "" }, "/p", {
    diffs: [{ path: "/p/a", oldText: "x", newText: "" }],
  }],
  ["each file of a patch", "apply_patch", envelope("*** Add File: a", "+x", "*** Update File: b", "-y", "+z"), "/p", {
    locations: [{ path: "/p/a", line: 1 }, { path: "/p/b" }],
    diffs: [{ path: "/p/a", oldText: null, newText: "x\n" }, { path: "/p/b", oldText: "y\n", newText: "z\n" }],
  }],
];
for (const [rule, name, input, root, expected] of DETAILS) {
  Deno.test(`describeCall() gives ${rule}`, () => {
    const call = asJson(describeCall(name, input, root));
    assert.deepEqual(call, { ...call, ...expected });
  });
}

Deno.test("a wrapped plan is read as a plan", () => {
  const args = { plan: [{ step: "Read", status: "pending" }] };
  const { name, input } = unwrapCall("tool_call", { id: "openclaw:core:progress_card", args });
  assert.deepEqual(planOf(describeCall(name, input, "/p")), [{ text: "Read", status: "pending" }]);
  assert.equal(planOf(describeCall("cron", args, "/p")), undefined);
});

const EXEC = describeCall("exec", { command: "x" }, "/p");
const EDIT = describeCall("edit", { path: "a", edits: [{ oldText: "b", newText: "c" }] }, "/p");
const WRITE = describeCall("write", { path: "a", content: "new" }, "/p");
const PATCH = "--- a\n+++ a\n@@ -7,2 +7,2 @@\n a\n-b\n+c\n";

const OUTCOMES = [
  ["a silent success", EXEC, "(no output)", { exitCode: 0 }, { ok: true, output: "", exit: { code: 0, signal: null } }],
  ["an exit status that is not marked as an error", EXEC, "no\n\n(Command exited with code 3)", { exitCode: 3 }, {
    ok: false,
    output: "no",
    exit: { code: 3, signal: null },
  }],
  ["a signal", EXEC, "", { exitCode: null, exitSignal: "SIGKILL" }, {
    ok: false,
    output: "",
    exit: { code: null, signal: "SIGKILL" },
  }],
  ["a denial", EXEC, "Exec denied", { status: "failed", exitCode: null }, { ok: false, output: "Exec denied" }],
  ["an edit from its patch", EDIT, "", { patch: PATCH }, {
    ok: true,
    output: "",
    diffs: [{ path: "/p/a", oldText: "a\nb\n", newText: "a\nc\n" }],
    locations: [{ path: "/p/a", line: 8 }],
  }],
  ["an edit whose patch was cut from its arguments", EDIT, "", { patch: PATCH.slice(0, -3) }, {
    ok: true,
    output: "",
    diffs: EDIT.diffs,
  }],
  ["a failed edit as its reason alone", EDIT, "{…}", { status: "error", error: "Gone" }, { ok: false, output: "Gone" }],
  ["a new file", WRITE, "", { created: true }, {
    ok: true,
    output: "",
    diffs: [{ path: "/p/a", oldText: null, newText: "new" }],
    locations: [{ path: "/p/a", line: 1 }],
  }],
  ["a write over unknown text", WRITE, "", undefined, { ok: true, output: "", diffs: WRITE.diffs }],
];
for (const [rule, call, text, details, expected] of OUTCOMES) {
  Deno.test(`outcomeOf() reads ${rule}`, () => {
    const result = toolResult.parse({ content: [{ type: "text", text }], details });
    assert.deepEqual(asJson(outcomeOf(call, result, false)), expected);
  });
}

Deno.test("outcomeOf() keeps images, also those whose data the gateway left out", () => {
  const content = ["AA==", ""].map((data) => ({ type: "image", mimeType: "image/png", data }));
  const { images } = outcomeOf(describeCall("read", {}, "/p"), toolResult.parse({ content }), false);
  assert.deepEqual(images, [{ mimeType: "image/png", data: "AA==" }, { mimeType: "image/png" }]);
});
