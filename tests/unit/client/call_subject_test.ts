import assert from "node:assert/strict";
import { join } from "node:path";
import { withSubject } from "../../../src/client/call_subject.ts";
import { UpdateReader } from "../../../src/client/update_reader.ts";

const TITLES = [
  ["rm -f a", { title: "bash", kind: "execute", input: { command: "rm -f a" } }],
  ["rm -f a (Tidy)", { title: "rm -f a (Tidy)", kind: "execute", input: { command: ["rm", "-f", "a"] } }],
  ["bash", { title: "bash", kind: "execute", locations: [{ path: "/p" }] }],
  [`write ${join("src", "a.ts")}`, { title: "write", kind: "edit", input: { filePath: "/p/src/a.ts" } }],
  ["write a.ts", { name: "write", title: "a.ts", kind: "edit", locations: [{ path: "/p/a.ts" }] }],
  ["edit a.ts", { name: "p/a.ts", title: "p/a.ts", kind: "edit", locations: [{ path: "/p/a.ts" }] }],
  ["Editing files a, /etc/b", { title: "Editing files", kind: "edit", diffs: [{ path: "/p/a" }, { path: "/etc/b" }] }],
  ["write it", { title: "write", kind: "edit", input: { filePath: "/p/it" } }],
  ["Write a.ts", { title: "Write a.ts", kind: "edit", input: { file_path: "/p/a.ts" } }],
];
for (const [title, call] of TITLES) {
  Deno.test(`a call titled "${call.title}" is shown as "${title}"`, () => {
    assert.equal(withSubject(call, "/p").title, title);
  });
}

const FAILURES = {
  opencode: [{ status: "completed", rawOutput: { output: "oops\n", metadata: { exit: 3 } } }],
  Codex: [
    { _meta: { terminal_output_delta: { data: "oo" } } },
    { status: "failed", _meta: { terminal_output_delta: { data: "ps\n" }, terminal_exit: { exit_code: 3 } } },
  ],
};
for (const [agent, updates] of Object.entries(FAILURES)) {
  Deno.test(`a command of ${agent} that exits with 3 has failed, with its output`, () => {
    const reader = new UpdateReader();
    const events = updates.flatMap((each) =>
      reader.read({ sessionUpdate: "tool_call_update", toolCallId: "1", ...each })
    );
    const { ok, output, exit } = events.at(-1).outcome;
    assert.deepEqual([ok, output, exit.code], [false, "oops\n", 3]);
  });
}
