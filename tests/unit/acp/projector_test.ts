import assert from "node:assert/strict";
import { clientOf } from "../../../src/acp/clients.ts";
import { Projector } from "../../../src/acp/projector.ts";
import { CORRECTION_MARK } from "../../../src/turn/markdown.ts";
import { assertMatchesSchema } from "../../../harness/acp_schema.ts";

/** The updates as they go over the wire. Each must fit ACP's schema and hold only whole characters. */
function project(events, { terminals = false, client = "other" } = {}) {
  const { profile } = clientOf({ protocolVersion: 1, clientInfo: { name: client, version: "1" } });
  const projector = new Projector("t", terminals, false, profile);
  const json = JSON.stringify(events.flatMap((event) => projector.project(event)));
  assert.doesNotMatch(json, /\\ud[89a-f]/);
  const updates = JSON.parse(json);
  for (const update of updates) assertMatchesSchema("SessionUpdate", update);
  return updates;
}

const delta = (channel, step, offset, text) => ({ type: "text_delta", channel, step, offset, text });
const started = (call) => ({ type: "tool_started", id: "c", call: { name: "n", title: "T", kind: "other", ...call } });
const progress = (text) => ({ type: "tool_progress", id: "c", offset: 0, text });
const finished = (outcome) => ({ type: "tool_finished", id: "c", outcome: { ok: true, output: "", ...outcome } });
const words = (text) => ({ type: "content", content: { type: "text", text } });

const COMMAND = { kind: "execute", command: { line: "ls", cwd: "/p" } };
const DIFF = { path: "/p/a", oldText: "x", newText: "y" };
const IMAGE = { data: "AA==", mimeType: "image/png" };

Deno.test("each message has an id of its own, and a later one begins a paragraph", () => {
  const updates = project([
    delta("thought", 0, 0, "Hm"),
    delta("answer", 0, 0, "A"),
    delta("answer", 0, 1, "b"),
    delta("answer", 1, 0, "C"),
    { type: "block_final", channel: "answer", step: 1, text: "D" },
    { type: "turn_completed", reason: "end_turn" },
  ]);
  assert.deepEqual(updates.map(({ sessionUpdate, messageId, content }) => [sessionUpdate, messageId, content.text]), [
    ["agent_thought_chunk", "t:thought:0", "Hm"],
    ["agent_message_chunk", "t:answer:0", "A"],
    ["agent_message_chunk", "t:answer:0", "b"],
    ["agent_message_chunk", "t:answer:1", "\n\nC"],
    ["agent_message_chunk", "t:answer:1", `\n\n${CORRECTION_MARK}\n\nD`],
  ]);
});

const CONTENTS = [
  ["output as code that it cannot break out of", {}, finished({ output: "```\n# x" }), [words("````\n```\n# x\n````")]],
  ["half a character as a whole one", {}, finished({ output: "\ud83d" }), [words("```\n\ufffd\n```")]],
  ["an image", {}, finished({ images: [IMAGE] }), [{ type: "content", content: { ...IMAGE, type: "image" } }]],
  ["a diff", {}, finished({ output: "Done", diffs: [DIFF] }), [{ type: "diff", ...DIFF }]],
  ["unknown old text as no diff", {}, finished({ diffs: [{ path: "/a", newText: "y" }] }), [words("```\ny\n```")]],
  ["a failed edit without its diff", { diffs: [DIFF] }, finished({ ok: false }), []],
  ["an exit status", COMMAND, finished({ exit: { code: 2, signal: null } }), [words("Exit status 2")]],
  ["a signal", COMMAND, finished({ exit: { code: null, signal: "SIGKILL" } }), [words("Ended by SIGKILL")]],
  ["the end of long live output", COMMAND, progress(`a${"b".repeat(4000)}`), [
    words(`\`\`\`\n${"b".repeat(4000)}\n\`\`\``),
  ]],
];
for (const [rule, call, event, content] of CONTENTS) {
  Deno.test(`a tool call shows ${rule}`, () => assert.deepEqual(project([started(call), event])[1].content, content));
}

Deno.test("a command is a terminal for a client that draws them", () => {
  const exit = { code: 1, signal: null };
  const updates = project([started(COMMAND), progress("a\ud83d"), finished({ ok: false, exit })], { terminals: true });
  const terminal = [{ type: "terminal", terminalId: "c" }];
  assert.deepEqual(updates.map(({ status, content, _meta }) => [status, content, _meta]), [
    ["in_progress", terminal, { terminal_info: { terminal_id: "c", cwd: "/p" } }],
    [undefined, undefined, { terminal_output: { terminal_id: "c", data: "a\ufffd" } }],
    ["failed", terminal, { terminal_exit: { terminal_id: "c", exit_code: 1, signal: null } }],
  ]);
});

Deno.test("a tool call that is not running gets no update", () => {
  assert.deepEqual(project([progress("a"), finished({})]), []);
});

Deno.test("a plan is sent whole", () => {
  assert.deepEqual(project([{ type: "plan", id: "c", entries: [{ text: "Read", status: "pending" }] }]), [
    { sessionUpdate: "plan", entries: [{ content: "Read", status: "pending", priority: "medium" }] },
  ]);
});

Deno.test("CodeCompanion draws no plan, so it gets a checklist between the answer's paragraphs", () => {
  const entries = [
    { text: "Read\nit", status: "completed" },
    { text: "Add wind_risk", status: "in_progress" },
    { text: "Test", status: "pending" },
  ];
  const updates = project([
    delta("answer", 0, 0, "A"),
    { type: "plan", id: "p", entries },
    { type: "plan", id: "cleared", entries: [] },
    delta("answer", 1, 0, "B"),
  ], { client: "CodeCompanion.nvim" });
  assert.deepEqual(updates.map(({ sessionUpdate, content }) => [sessionUpdate, content.text]), [
    ["agent_message_chunk", "A"],
    ["agent_message_chunk", "\n\n**Plan**\n- [x] Read it\n- [ ] Add `wind_risk` (in progress)\n- [ ] Test"],
    ["agent_message_chunk", "\n\nB"],
  ]);
});
