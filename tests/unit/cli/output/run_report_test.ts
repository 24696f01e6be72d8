import assert from "node:assert/strict";
import { jsonReport, textReport } from "../../../../src/cli/output/run_report.ts";
import { Screen } from "../../../../src/cli/output/screen.ts";

function screen() {
  const written = { text: "" };
  const writeSync = (bytes) => (written.text += new TextDecoder().decode(bytes), bytes.length);
  return [new Screen({ writeSync, isTerminal: () => false }), written] as const;
}

const call = { name: "bash", title: "bash", kind: "execute", locations: [{ path: "/p" }] };
const EVENTS = [
  { type: "block_final", channel: "thought", step: 0, text: "Hm." },
  { type: "tool_started", id: "t", call },
  { type: "tool_updated", id: "t", call: { ...call, title: "ls" } },
  { type: "tool_updated", id: "t", call: { ...call, title: "ls", input: {} } },
  { type: "tool_progress", id: "t", offset: 0, text: "out\n" },
  { type: "tool_finished", id: "t", outcome: { ok: true, output: "out\n" } },
  { type: "text_delta", channel: "answer", step: 1, offset: 0, text: "\n" },
  { type: "text_delta", channel: "answer", step: 1, offset: 1, text: "\nDone." },
  { type: "turn_completed", reason: "end_turn" },
];

Deno.test("the text report prints each title and output once, and only the answer on stdout", () => {
  const [[stdout, answer], [stderr, progress]] = [screen(), screen()];
  EVENTS.forEach(textReport(stdout, stderr).event);
  assert.equal(answer.text, "Done.\n");
  assert.match(progress.text, /Hm\.\n● bash\n● ls\n {2}out\n$/);
});

Deno.test("the JSON report gives every event, a correction also as text, and an outcome its call's locations", () => {
  const [stdout, written] = screen();
  EVENTS.forEach(jsonReport(stdout).event);
  const [correction, ...lines] = written.text.trim().split("\n").map((line) => JSON.parse(line));
  assert.deepEqual([correction.type, correction.text.endsWith("\n\nHm.")], ["text_delta", true]);
  const outcome = { ok: true, output: "out\n", locations: call.locations };
  assert.deepEqual(lines, EVENTS.with(5, { type: "tool_finished", id: "t", outcome }));
});
