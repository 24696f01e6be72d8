import assert from "node:assert/strict";
import { sep } from "node:path";
import { summaryOf, threadTable } from "../../../src/terminal/thread_table.ts";

const NOW = Date.UTC(2026, 0, 10);
const ID = "3f2a9c10-0000-0000-0000-000000000000";

const listed = (minutes, cwd, title, _meta = {}, sessionId = ID) =>
  summaryOf({
    sessionId,
    cwd,
    title,
    updatedAt: new Date(NOW - minutes * 60_000).toISOString(),
    _meta: { sessionKey: "agent:main:x", ..._meta },
  });

Deno.test("each thread is one line, with nothing that a terminal would obey", () => {
  const threads = [
    listed(0, "/home/me", "\x1b]0;owned\x07Red\x1b[31m\r\nline\x9b", { running: true }),
    listed(-5, `/home/me${sep}app`, "From a fast clock"),
    listed(59, "/home/meg\x1b[2J", "Next door"),
    listed(60 * 49, `/srv/${"deep/".repeat(9)}end`, "Deep"),
    listed(NOW / 60_000, "/", "Main session (work)", { sessionKey: "agent:work:main" }, "agent:work:main"),
  ];
  assert.deepEqual(threadTable(threads, { now: NOW, home: "/home/me" }).split("\n"), [
    "ID        AGE      AGENT  FOLDER                            TITLE",
    "3f2a9c10  running  main   ~                                 Red line",
    `3f2a9c10  now      main   ~${sep}app                             From a fast clock`,
    "3f2a9c10  59m      main   /home/meg                         Next door",
    "3f2a9c10  2d       main   …ep/deep/deep/deep/deep/deep/end  Deep",
    "8410a944  -        work   /                                 Main session (work)",
  ]);
});
