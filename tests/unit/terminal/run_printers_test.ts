import assert from "node:assert/strict";
import { FinalPrinter, JsonPrinter, TextPrinter } from "../../../src/terminal/run_printers.ts";
import { Output } from "../../../src/terminal/output.ts";
import { threadMarkdown } from "../../../src/terminal/thread_markdown.ts";
import { TurnPrinter } from "../../../src/terminal/turn_printer.ts";
import { INTERRUPTED, timedOut } from "../../../src/terminal/stop.ts";

function screen(isTerminal = false) {
  const written = { text: "" };
  const writeSync = (bytes) => (written.text += new TextDecoder().decode(bytes), bytes.length);
  return [new Output({ writeSync, isTerminal: () => isTerminal }), written] as const;
}

const printAll = (printer, events) => events.forEach((event) => printer.print(event));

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

Deno.test("the text printer prints each title and output once, and only the answer on stdout", () => {
  const [[stdout, answer], [stderr, progress]] = [screen(), screen()];
  printAll(new TextPrinter(stdout, stderr), EVENTS);
  assert.equal(answer.text, "Done.\n");
  assert.match(progress.text, /Hm\.\n● bash\n● ls\n {2}out\n$/);
});

Deno.test("the JSON printer gives every event once, and an outcome its call's locations", () => {
  const [stdout, written] = screen();
  printAll(new JsonPrinter(stdout), EVENTS);
  const lines = written.text.trim().split("\n").map((line) => JSON.parse(line));
  const outcome = { ok: true, output: "out\n", locations: call.locations };
  assert.deepEqual(lines, EVENTS.with(5, { type: "tool_finished", id: "t", name: "bash", title: "ls", outcome }));
});

const said = (text, offset = 0) => ({ type: "text_delta", channel: "answer", step: 0, offset, text });
const started = (id) => ({ type: "tool_started", id, call: { ...call, title: id } });
const finished = (id) => ({ type: "tool_finished", id, outcome: { ok: true, output: `from ${id}` } });
const COMPLETED = { type: "turn_completed", reason: "end_turn" };

Deno.test("the text printer names the call of an outcome that does not stand under its title", () => {
  const [[stdout], [stderr, progress]] = [screen(), screen()];
  const events = [started("a"), started("b"), finished("a"), finished("b"), started("c"), finished("c")];
  printAll(new TextPrinter(stdout, stderr), events);
  assert.equal(progress.text, "● a\n● b\n↳ a\n  from a\n↳ b\n  from b\n● c\n  from c\n");
});

const FINALS = [
  ["the last message", [said("Look."), started("a"), said("{"), said("}", 1), COMPLETED], "{}\n", "Look.\n● a\n"],
  ["its correction", [said("No."), { ...said("Yes."), type: "block_final" }, COMPLETED], "Yes.\n", ""],
  ["nothing of a cancelled turn", [said("Half"), { type: "turn_cancelled" }], "", "Half\n"],
];

for (const [what, events, expectedAnswer, expectedProgress] of FINALS) {
  Deno.test(`the final printer puts ${what} on stdout`, () => {
    const [[stdout, answer], [stderr, progress]] = [screen(), screen()];
    const printer = new FinalPrinter(stdout, stderr);
    printAll(printer, events);
    assert.equal(printer.failure, undefined);
    assert.deepEqual([answer.text, progress.text], [expectedAnswer, expectedProgress]);
  });
}

const UNANSWERED = [
  ["silence", [COMPLETED], /without an answer/, /^$/],
  ["words only before a tool call", [said("Look."), started("a"), said("\n"), COMPLETED], /without an/, /^Look\.\n/],
  ["a cut answer", [said("{"), { ...COMPLETED, reason: "max_tokens" }], /token limit/, /^\{\n/],
  ["a refusal", [said("No."), { ...COMPLETED, reason: "refusal" }], /without an answer/, /^No\.\n/],
];

for (const [what, events, message, expectedProgress] of UNANSWERED) {
  Deno.test(`the final printer fails on ${what}, and leaves stdout empty`, () => {
    const [[stdout, answer], [stderr, progress]] = [screen(), screen()];
    const printer = new FinalPrinter(stdout, stderr);
    printAll(printer, events);
    assert.equal(printer.failure.kind, "failed");
    assert.match(printer.failure.message, message);
    assert.equal(answer.text, "");
    assert.match(progress.text, expectedProgress);
  });
}

Deno.test("the JSON printer ends a stopped run once, whether its turn ended or not, and marks only a time-out", () => {
  const cancelled = { type: "turn_cancelled", elsewhere: false };
  for (const [reason, mark] of [[timedOut(1), { timedOut: true }], [INTERRUPTED, {}]]) {
    for (const events of [[], [cancelled]]) {
      const [stdout, written] = screen();
      printAll(new JsonPrinter(stdout, AbortSignal.abort(reason)), [...events, cancelled, cancelled]);
      assert.deepEqual(JSON.parse(written.text), { ...cancelled, ...mark });
    }
  }
});

Deno.test("a disclosure is plain for a reader, and exact where run's answer is piped on", () => {
  const [html, plain] = ["See:\n<details><summary>Log</summary>\nBoom\n</details>", "See:\n\n**Log**\n\nBoom\n"];
  const events = [said(html.slice(0, 9)), said(html.slice(9), 9), COMPLETED];
  const printed = (Printer, isTerminal) => {
    const [stdout, answer] = screen(isTerminal);
    printAll(new Printer(stdout, screen()[0]), events);
    return answer.text;
  };
  assert.deepEqual([printed(TextPrinter, true), printed(TurnPrinter, false)], [plain, plain]);
  assert.deepEqual([printed(TextPrinter, false), printed(FinalPrinter, true)], [`${html}\n`, `${html}\n`]);
  assert.ok(threadMarkdown({ id: "thread" }, [{ events }]).endsWith(plain));
});

Deno.test("the text printer gives an answer that was cut, and says so beside it", () => {
  const [[stdout, answer], [stderr, progress]] = [screen(), screen()];
  printAll(new TextPrinter(stdout, stderr), [said("Half a"), { ...COMPLETED, reason: "max_tokens" }]);
  assert.equal(answer.text, "Half a\n");
  assert.match(progress.text, /incomplete.*token limit/);
});
