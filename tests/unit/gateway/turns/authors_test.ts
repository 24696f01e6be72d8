import assert from "node:assert/strict";
import { startOf } from "../../../../src/gateway/turns/authors.ts";
import { storedRows } from "../../../../src/gateway/turns/rows.ts";
import { isQuiet, splitTurns } from "../../../../src/gateway/turns/stored_turns.ts";

const user = (content, fields = {}) => ({ role: "user", content, timestamp: 1, ...fields });
const answer = (content, fields = {}) => ({ role: "assistant", content, stopReason: "stop", ...fields });
const from = (__openclaw) => user("Hi", { idempotencyKey: "a:user", __openclaw });
const internal = (text, fields) => user(text, { provenance: { kind: "internal_system", ...fields } });

const TURNS = [
  {
    rows: [from({ media: [{ contentType: "image/png" }, { fileName: "a\nb.pdf" }], transport: { channel: "signal" } })],
    shown: ["Someone on Signal", "Hi\n[Attached: image/png]\n[Attached: a b.pdf]"],
  },
  {
    rows: [
      user('See\n\n<file name="e.log" mime="text/plain">\n\nBoom\n</file>', {
        __openclaw: { media: [{ fileName: "e.log" }] },
      }),
    ],
    shown: ["Another window", "See\n[Attached: e.log]"],
  },
  { rows: [user('<file name="a">\nTyped\n</file>')], shown: ["Another window", '<file name="a">\nTyped\n</file>'] },
  {
    rows: [user("See\n[media attached: media://inbound/a--1.zip]", { __openclaw: { media: [{ fileName: "a.zip" }] } })],
    shown: ["Another window", "See\n[Attached: a.zip]"],
  },
  ...[
    "<media:image> (2 images)",
    "[User sent media without caption]",
    "[media attached: 2 files]\n[media attached 1/2: /a.png (image/png)]\n[media attached 2/2: /b.png (image/png)]",
  ].map((marker) => ({ rows: [user(marker)], shown: ["Another window", "[Attached: a file]"] })),
  ...["What is <media:image>?", "```\n<media:image>\n```"].map((typed) => ({
    rows: [user(typed)],
    shown: ["Another window", typed],
  })),
  { rows: [user("", { __openclaw: { media: [{}] } })], shown: ["Another window", "[Attached: a file]"] },
  { rows: [from({ senderName: "A\n\u202eB", transport: { channel: "telegram" } })], shown: ["A B on Telegram", "Hi"] },
  { rows: [from({ transport: { clients: [{ displayName: "TUI" }] } })], shown: ['The client "TUI"', "Hi"] },
  { rows: [from({ transport: { clients: [{ displayName: "ACP" }] } })], shown: ["Another window", "Hi"] },
  {
    rows: [from({ transport: { clients: [{ displayName: "claw-acp (0a1b2c3d)" }] } })],
    shown: ["Another window", "Hi"],
  },
  {
    rows: [internal("Do it", { sourceTool: "cron", sourcePromptPrefix: "[cron:1 nightly]" })],
    shown: ['The scheduled job "nightly"'],
  },
  { rows: [answer("Green.", { openclawAutomation: {} })], shown: ["A scheduled job"] },
  {
    rows: [internal("[OpenClaw exec completion]", { sourceTool: "exec" }), answer("It passed.")],
    shown: ["A background command"],
  },
  { rows: [internal("[OpenClaw heartbeat poll]"), answer("The disk is full.")], shown: ["A heartbeat"] },
  {
    rows: [internal("[OpenClaw heartbeat poll]", { sourceTool: "constructor" }), answer("Up.")],
    shown: ["A heartbeat"],
  },
  { rows: [internal("A push came.", { sourceTool: "hook" }), answer("Built.")], shown: ["A hook"] },
  { rows: [internal("A task ended.", { sourceTool: "task" }), answer("NO_REPLY")], shown: [] },
  {
    rows: [from({}), answer("Done."), internal("News.", { sourceTool: "unheard_of" }), answer("Noted.")],
    shown: ["Another window", "Hi", "The gateway"],
  },
  { rows: [from({}), internal("More.", { sourceTool: "unheard_of" }), answer("On.")], shown: ["Another window", "Hi"] },
  ...["restart", "main_session_restart_recovery", "tool_handoff"].map((sourceTool) => ({
    rows: [from({}), answer("Wait."), internal(`[OpenClaw ${sourceTool}]`, { sourceTool }), answer("On.")],
    shown: ["Another window", "Hi"],
  })),
  {
    rows: [user("<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>\nIt ended."), answer("Found.")],
    shown: ["A subagent's report"],
  },
  { rows: [internal("[OpenClaw heartbeat poll]"), answer("HEARTBEAT_OK")], shown: [] },
  { rows: [internal("[OpenClaw heartbeat poll]"), answer("NO_REPLY")], shown: [] },
];
for (const { rows, shown } of TURNS) {
  Deno.test(`a turn of ${rows.map(({ content }) => content).join(", ")} begins with ${shown[0] ?? "nothing"}`, () => {
    const turns = splitTurns(storedRows.parse(rows)).filter((turn) => !isQuiet(turn));
    const starts = turns.map((turn) => startOf(turn, { namesWindows: true }));
    assert.deepEqual(starts.flatMap(({ author, prompt }) => [author, ...prompt.map(({ text }) => text)]), shown);
  });
}
